package transport

import (
	"context"

	"github.com/redis/go-redis/v9"
)

// recycler reuses the go-redis commands of one batch's SETs for the next. Made anew for
// each node, they would be a sixth of all that a lock allocates. It is only for a borrowed
// connection, which is done with a command when the call returns.
type recycler struct {
	cmds []*redis.Cmd
	used int
}

// set returns a command that is good until reset. args must be those of a plain SET NX,
// which always have the same length.
func (r *recycler) set(ctx context.Context, args []any) *redis.Cmd {
	if r.used == len(r.cmds) {
		r.cmds = append(r.cmds, redis.NewCmd(context.WithoutCancel(ctx), make([]any, len(args))...))
	}
	cmd := r.cmds[r.used]
	r.used++
	copy(cmd.Args(), args)
	return cmd
}

// reset leaves nothing of a reply for the next batch to mistake, nor of a lock for the collector to keep.
func (r *recycler) reset() {
	for _, cmd := range r.cmds[:r.used] {
		clear(cmd.Args())
		cmd.SetVal(nil)
		cmd.SetErr(nil)
	}
	r.used = 0
}
