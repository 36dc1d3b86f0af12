package lease

import (
	"context"
	"slices"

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
	votes *votes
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
	l := &Lease{client: c, terms: request.Terms, need: c.Need(&request.Terms), place: request.Line.Place.ID}
	nodes, voters := len(c.Nodes.Nodes), l.fiveVoters[:]
	if n := nodes * len(request.Names); n > len(voters) {
		voters = make([]voter, n)
	}
	l.parts = l.onePart[:0]
	for i, name := range request.Names {
		l.parts = append(l.parts, part{key: c.Prefix + name, voters: voters[i*nodes:][:nodes]})
	}
	r := l.newRound(node.Acquire)
	l.value = format.NewValue(request.Kind, request.Slot, request.Label, l.need.Horizon, r.Sent)
	votes := l.newVotes(r.Sent, l.terms.TTL, false)
	l.until = votes.offer
	return Attempt{r, l, votes}
}

func (a Attempt) start(impatient bool) Attempt {
	for i := range a.Round.Parts {
		a.Round.Parts[i].Deadline, a.Round.Parts[i].Need = a.votes.offer, a.lease.need
	}
	a.Round.Start(round.Rules{Judge: round.Grant{}, Screener: a.votes, Impatient: impatient})
	return a
}

// Wait returns the lease if a majority granted every name in time, or else nil. Nothing
// else makes a holder.
func (a Attempt) Wait(ctx context.Context) *Lease {
	l, c := a.lease, a.lease.client
	if a.Round.Wait(ctx, c.Stopping()) != quorum.Yes {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	if clock.Left(now, a.votes.until) <= 0 {
		return nil
	}
	added := c.held.Add(l, now)
	if !added {
		return nil
	}
	l.confirm(a.votes)
	l.become(held, nil)
	l.begin(now)
	for i := range l.parts {
		if slices.ContainsFunc(l.parts[i].voters, func(v voter) bool { return v.standing == lacking }) {
			l.renewSoon()
		}
	}
	l.arm(now)
	return l
}
