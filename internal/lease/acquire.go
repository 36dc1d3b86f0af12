package lease

import (
	"context"
	"sync/atomic"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Request is one attempt at a lock. Only its Terms bear on safety.
type Request struct {
	Terms
	Label string
	Slot  int // the permit to ask for
	// Plain asks for an exclusive lock by SET NX, whose refusal gives no reason.
	Plain bool
	// Line has the fields of the script's call that concern the waiting line.
	Line      scripts.Acquire
	Impatient bool // see round.Rules
}

// Attempt is a round for a new lease. Call Wait, and then Undo if that fails.
type Attempt struct {
	Round *round.Round
	lease *Lease
}

// Acquire starts an attempt.
func (c *Client) Acquire(request *Request) Attempt {
	a := c.newAttempt(request)
	life := c.keyLife(&request.Terms)
	for i := range a.Round.Parts {
		p, call := &a.Round.Parts[i], request.Line
		call.Hold = a.lease.hold(p.Key, life)
		p.Call = call
		if request.Plain && request.Kind == format.Exclusive {
			p.Args = []any{"set", &p.Key, &a.lease.value, "nx", "px", life.Milliseconds()}
		}
	}
	return a.start(request.Impatient)
}

// newAttempt makes a value that no hold has had. Were a released value used again, its
// late release could erase a vote that the new majority rests on.
func (c *Client) newAttempt(request *Request) Attempt {
	l := &Lease{client: c, terms: request.Terms, place: request.Line.Place.ID}
	l.value = format.NewValue(request.Kind, request.Slot, request.Label)
	l.parts = l.onePart[:0]
	for _, name := range request.Names {
		l.parts = append(l.parts, part{key: c.Prefix + name})
	}
	nodes, reigns := len(c.Nodes.Nodes), l.fiveReigns[:]
	if len(l.parts)*nodes > len(reigns) {
		reigns = make([]atomic.Uint64, len(l.parts)*nodes)
	}
	for i := range l.parts {
		l.parts[i].reigns = reigns[i*nodes:][:nodes]
		l.parts[i].backers.Store(&l.parts[i].firstBackers)
	}
	return Attempt{l.newRound(node.Acquire), l}
}

func (a Attempt) start(impatient bool) Attempt {
	l, c := a.lease, a.lease.client
	for i := range a.Round.Parts {
		a.Round.Parts[i].Deadline = c.Drift.ValidUntil(a.Round.Sent, l.terms.TTL)
	}
	a.Round.Start(round.Rules{Judge: c.Admission(&l.terms), Impatient: impatient, Screen: func(part, from int, answer *node.Answer) error {
		l.note(part, from, answer)
		p := &l.parts[part]
		_ = p.count(from, answer, l.trustedBy(a.Round.Sent), &p.firstBackers) // the judge decides the vote
		return nil
	}})
	return a
}

// Wait returns the lease if a majority granted every name in time, or else nil. Nothing
// else makes a holder.
func (a Attempt) Wait(ctx context.Context) *Lease {
	l, c, sent := a.lease, a.lease.client, a.Round.Sent
	if a.Round.Wait(ctx, c.stopping) != quorum.Yes {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	inTime := clock.Left(now, c.Drift.ValidUntil(sent, l.terms.TTL)) > 0 && !c.wasOpenTooLong(sent, now)
	if !inTime || !c.register(l, now) {
		return nil
	}
	l.become(held, nil)
	l.began = now
	l.trustNewSet(a.Round, now)
	l.confirm(sent)
	for i := range l.parts {
		if l.parts[i].missing.Len() > 0 {
			l.renewSoon()
		}
	}
	l.arm(now)
	return l
}
