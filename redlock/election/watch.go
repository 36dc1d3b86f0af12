package election

import (
	"context"
	"errors"
	"iter"

	"github.com/goredlock/go-redlock/redlock"
)

// State is who leads. The zero value means that nobody is known to.
type State struct {
	// Label is the leader's: see [redlock.WithLabel].
	Label string
	// Term is the one that [Run] gave the leader. It is zero if the nodes do not have it: for
	// a holder that has no fencing token, or for a leader of this library's first version
	// that was elected over a minute before the watch saw it.
	Term int64
}

// Watch yields the present state of name's election, and then each change, without
// campaigning. Apart from zero, no term is lower than one that it has yielded before.
//
// An election or a resignation shows after one message and one round. A leader that has
// died is reported until its TTL runs out. Where no message comes, Watch finds the change by
// looking once a second. It skips a state that is over before it has looked, or before the
// loop's body has returned. A state can be out of date, so it gives no right to act as leader.
//
// Watch goes on through an outage. It yields nothing until a majority of the nodes has
// answered, and the zero State once the leader's lock could have expired unseen. If that
// leader has lasted, it comes back with the same term.
//
// The sequence ends with ctx, or when the client is closed. For a name that is not valid it
// is empty, and the reason is logged. [redlock.Client.Follow] returns the reason as an error.
func Watch(ctx context.Context, c *redlock.Client, name string) iter.Seq[State] {
	return func(yield func(State) bool) {
		err := c.Follow(ctx, name, func(label string, term int64) bool { return yield(State{Label: label, Term: term}) })
		if errors.Is(err, redlock.ErrInvalid) {
			c.Logger().ErrorContext(ctx, "redlock: cannot watch the election", "name", name, "error", err)
		}
	}
}
