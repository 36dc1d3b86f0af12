package transport

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// recycler makes one batch's go-redis commands in the memory of the last. Made anew for each
// node, they would be a third of all that a lock allocates. It is only for a borrowed
// connection, which is done with a command when the call returns.
type recycler struct {
	sets   []redis.StatusCmd
	others []redis.Cmd
	args   []any
}

// command returns one that is good until reset.
func (r *recycler) command(ctx context.Context, args []any) redis.Cmder {
	if !isPlain(args) {
		return r.generic(ctx, args...)
	}
	r.sets = append(r.sets, *redis.NewStatusCmd(ctx, r.copy(args)...))
	return setOnce{&r.sets[len(r.sets)-1]}
}

// generic is command for anything but a SET NX.
func (r *recycler) generic(ctx context.Context, args ...any) once {
	r.others = append(r.others, *redis.NewCmd(ctx, r.copy(args)...))
	return once{&r.others[len(r.others)-1]}
}

// copy is needed as all nodes share a call's args, and a user's hook could change them.
func (r *recycler) copy(args []any) []any {
	start := len(r.args)
	r.args = append(r.args, args...)
	return r.args[start:len(r.args):len(r.args)]
}

// reset leaves nothing of a lock for the collector to keep.
func (r *recycler) reset() {
	r.sets, r.others, r.args = empty(r.sets), empty(r.others), empty(r.args)
}

func empty[T any](buffer []T) []T {
	clear(buffer)
	return buffer[:0]
}
