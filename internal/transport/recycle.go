package transport

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// recycler makes one batch's go-redis commands in the memory of the last. Made anew for each
// node, they would be a third of all that a lock allocates. It is only for a borrowed
// connection, which is done with a command when the call returns.
type recycler struct {
	sets    []redis.StatusCmd
	scripts []redis.Cmd
	args    []any
}

// command returns one that is good until reset. It copies args, which all nodes share and a
// user's hook could change.
func (r *recycler) command(ctx context.Context, args []any) redis.Cmder {
	start := len(r.args)
	r.args = append(r.args, args...)
	args = r.args[start:len(r.args):len(r.args)]
	if isPlain(args) {
		r.sets = append(r.sets, *redis.NewStatusCmd(ctx, args...))
		return setOnce{&r.sets[len(r.sets)-1]}
	}
	r.scripts = append(r.scripts, *redis.NewCmd(ctx, args...))
	return once{&r.scripts[len(r.scripts)-1]}
}

// reset leaves nothing of a lock for the collector to keep.
func (r *recycler) reset() {
	r.sets, r.scripts, r.args = empty(r.sets), empty(r.scripts), empty(r.args)
}

func empty[T any](buffer []T) []T {
	clear(buffer)
	return buffer[:0]
}
