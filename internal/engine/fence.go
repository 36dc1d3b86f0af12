package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/scripts"
)

// Fence returns the hold's fencing token: a number that a majority accepted while
// it had this hold's value. Any later majority has a node in common with that one,
// which accepts only a higher number. It tries until ctx or the lease ends.
func (l *Lease) Fence(ctx context.Context) (int64, error) {
	e := l.engine
	var floor int64
	var last *round
	for pause := time.Millisecond; ; pause = min(2*pause, slowestPoll) {
		if token := l.token.Load(); token != 0 {
			return token, nil
		}
		if err := l.Err(); err != nil {
			return 0, l.NotHeld(err)
		}
		if err := ctx.Err(); err != nil {
			if last != nil {
				err = fmt.Errorf("%w: %w", err, last.explain(ErrNoQuorum))
			}
			return 0, fmt.Errorf("redlock: %s has no token: %w", quote(l.terms.Names), err)
		}

		token := max(floor, e.nodeTime(), e.lastToken.Load()+1)
		until := l.Until()
		rounds := l.ask(e.Now(), func(p *part, r *round) {
			// A young node may have lost a mark that its clock has not yet passed.
			r.count, r.rule = countNew, l.restartRule()
			r.Kind, r.Deadline = node.Upkeep, until
			r.Call = scripts.Fence{Claim: p.claim(l.value), Token: token}
		})
		last = rounds.wait(ctx, nil)
		if last.verdict == granted && l.Err() == nil {
			e.lastToken.Store(token)
			l.token.CompareAndSwap(0, token) // concurrent calls agree on the first
			continue
		}

		if higher := rounds.highestNumber(); higher != 0 {
			// The nodes' clocks will have moved on by about another round.
			floor = higher + e.Now().Sub(last.sent).Microseconds()
		} else if last.verdict == refused {
			_ = l.Extend(ctx) // heals the nodes that lack the key, or finds the lock lost
		}
		if pause > time.Millisecond {
			sleep(ctx, nil, jitter(pause))
		}
	}
}

func (rs rounds) highestNumber() (highest int64) {
	for reply := range rs.refusals() {
		highest = max(highest, reply.Number)
	}
	return highest
}

// nodeTime returns the median of the nodes' clocks, in microseconds, as a request
// sent now would find them. It is zero if none is known.
func (e *Engine) nodeTime() int64 {
	now, times := time.Now(), make([]int64, 0, 8)
	for _, n := range e.set.Nodes {
		if server := n.Server(); server != nil && server.Clock != 0 {
			times = append(times, server.Clock+(now.Sub(server.Seen)+n.RoundTrip()).Microseconds())
		}
	}
	if len(times) == 0 {
		return 0
	}
	slices.Sort(times)
	return times[len(times)/2]
}
