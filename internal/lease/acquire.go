package lease

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/internal/transport"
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
			p.Args = transport.Plain(&p.Key, &a.lease.value, life)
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
	for i := range l.parts {
		l.parts[i].reigns.makeRoom(len(c.Nodes.Nodes))
		l.parts[i].backers.Store(&l.parts[i].firstBackers)
	}
	return Attempt{l.newRound(node.Acquire), l}
}

func (a Attempt) start(impatient bool) Attempt {
	l, c := a.lease, a.lease.client
	for i := range a.Round.Parts {
		a.Round.Parts[i].Deadline = c.Drift.ValidUntil(a.Round.Sent, l.terms.TTL)
	}
	votes := &attemptVotes{c.Admission(&l.terms), l, l.trustedBy(a.Round.Sent)}
	a.Round.Start(round.Rules{Judge: votes, Screener: votes, Impatient: impatient})
	return a
}

// attemptVotes judges an attempt's answers, and notes what its lease needs to know of them.
type attemptVotes struct {
	Admission
	lease  *Lease
	trusts time.Time
}

func (v *attemptVotes) Screen(part, from int, answer *node.Answer) error {
	v.lease.note(part, from, answer)
	p := &v.lease.parts[part]
	_ = p.count(from, answer, v.trusts, &p.firstBackers) // Admission decides the vote
	return nil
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
	l.begin(now)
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
