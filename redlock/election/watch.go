package election

import (
	"context"
	"fmt"
	"iter"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/redlock"
)

// State is who leads. The zero value means that nobody is known to.
type State struct {
	// Label is the leader's: see [redlock.WithLabel].
	Label string
	// Term is the one that [Run] gave the leader. It is zero for a holder that took the
	// lock in another way, and so has proclaimed none.
	Term int64
}

// Watch yields the present state of name's election, and then each change, without
// campaigning. Apart from zero, no term is lower than one that it has yielded before.
//
// An election or a resignation shows after one message and one round. A leader that has
// died is reported until its TTL runs out. Where no message comes, Watch finds the change by
// asking once a second. It skips a state that is over before it has asked, or before the
// loop's body has returned. A state can be out of date, so it gives no right to act as leader.
//
// Watch goes on through an outage. It yields nothing until a majority of the nodes has
// answered, and the zero State once the leader's lock could have expired unseen. If that
// leader has lasted, it comes back with the same term.
//
// The sequence ends with ctx, or when the client is closed. For a name that is not valid it
// is empty, and the reason is logged.
func Watch(ctx context.Context, c *redlock.Client, name string) iter.Seq[State] {
	return func(yield func(State) bool) {
		engine := (*core.Client)(c)
		if err := engine.CheckName(name); err != nil {
			logInvalid(engine, name, fmt.Errorf("%w: %w", redlock.ErrInvalid, err))
			return
		}
		feeds := core.State[feeds](engine)
		f := feeds.join(engine, name)
		defer feeds.leave(f, name)
		var told *State
		for ctx.Err() == nil && engine.Context().Err() == nil {
			latest := f.latest.Load()
			if latest.leader != nil && (told == nil || *told != *latest.leader) {
				told = latest.leader
				if !yield(*told) {
					return
				}
			}
			select {
			case <-latest.outdated:
			case <-ctx.Done():
			case <-f.stopped:
				return
			}
		}
	}
}

func logInvalid(engine *core.Client, name string, err error) {
	engine.Log().Error("redlock: cannot watch the election", "name", name, "error", err)
}
