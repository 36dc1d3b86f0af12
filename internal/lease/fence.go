package lease

import (
	"context"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

const longestFencePause = 150 * time.Millisecond

// Fence returns the hold's fencing token: a number that a majority accepted while it had
// this hold's value. Any later majority shares a node with that one, and that node accepts
// only a higher number. Fence tries until ctx or the lease ends.
func (l *Lease) Fence(ctx context.Context) (int64, error) {
	c := l.client
	var floor int64
	var last *round.Round
	for backOff := time.Millisecond; l.token.Load() == 0; backOff = min(2*backOff, longestFencePause) {
		if err := l.Err(); err != nil {
			return 0, l.NotHeld(err)
		}
		if err := ctx.Err(); err != nil {
			if last != nil {
				err = fmt.Errorf("%w: %w", err, last.Worst().Explain(errs.ErrNoQuorum))
			}
			return 0, fmt.Errorf("redlock: %s has no token: %w", errs.Quote(l.terms.Names), err)
		}

		token := max(floor, c.Nodes.Clock(l.parts[0].key), c.lastToken.Load()+1)
		last = l.propose(token)
		verdict := last.Wait(ctx, nil)
		if verdict == quorum.Yes && l.Err() == nil {
			c.lastToken.Store(token)
			l.token.CompareAndSwap(0, token) // concurrent calls agree on the first
			break
		}

		var wanted int64
		for reply := range last.Replies(quorum.No) {
			wanted = max(wanted, scripts.ReadFence(reply))
		}
		if wanted != 0 { // the nodes' clocks will have moved on by about another round
			floor = wanted + l.now().Sub(last.Sent).Microseconds()
		} else if verdict == quorum.No {
			_ = l.Extend(ctx) // heals the nodes that lack the value, or finds the lock lost
		}
		if backOff > time.Millisecond {
			pause.About(ctx, nil, backOff)
		}
	}
	return l.token.Load(), nil
}

// propose is judged as a new lock is, as a node in its grace may have lost a mark that its clock
// has not yet passed.
func (l *Lease) propose(token int64) *round.Round {
	r, until := l.newRound(node.Query), l.Until()
	for i := range r.Parts {
		p := &r.Parts[i]
		p.Call, p.Deadline = scripts.Fence{Claim: scripts.Claim{Key: p.Key, Value: l.value}, Token: token}, until
		p.Need = l.need
	}
	return r.Start(round.Rules{Judge: round.Grant{}})
}
