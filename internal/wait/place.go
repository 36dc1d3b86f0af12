package wait

import (
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// place is a waiter's place in the nodes' line. Each node keeps a line of its own, so they
// agree on the order only if the waiter has the same ticket on all of them.
type place struct {
	id       string // empty while it is not in the line
	ticket   int64  // zero until it is settled
	proposal int64  // the ticket that it last asked for
	disputed bool   // the nodes issued different tickets in the latest attempt
}

// lineCall returns what an attempt tells the nodes about the line.
func (w *waiter) lineCall() scripts.Acquire {
	call := scripts.Acquire{Place: scripts.Place{ID: w.place.id, Ticket: w.place.ticket}}
	if w.place.id != "" && w.place.ticket == 0 {
		// The nodes' time, so that they seldom have to raise it, and then all agree.
		w.place.proposal = w.leases.Nodes.Clock(w.leases.Prefix + w.Names[0])
		call.Proposed, call.Place.Ticket = true, w.place.proposal
		if !w.hasQueued { // one that has was admitted long ago
			call.Limit = w.MaxWaiters
		}
	}
	return call
}

// settleTicket fixes the ticket after an attempt in which it was a proposal. The highest
// that any node issued is behind everyone whom a majority knew.
func (w *waiter) settleTicket(r *round.Round) {
	p := &w.place
	p.disputed = false
	if p.id == "" || p.ticket != 0 {
		return
	}
	for reply := range r.Replies(quorum.No) {
		w.full = w.full || reply.Status == scripts.Full
		if issued := scripts.ReadAcquire(reply).Ticket; issued != 0 {
			p.disputed = p.disputed || (p.ticket != 0 && p.ticket != issued)
			p.ticket = max(p.ticket, issued)
		}
	}
	if w.full && p.ticket != 0 { // some node had room
		w.full, p.disputed = false, true
	}
}

// ticketsAfter returns the ticket with which the waiter stays in each name's line after an
// attempt that failed. With none it lets the others past, and comes back to the same place
// at its next attempt.
func (w *waiter) ticketsAfter(r *round.Round) []int64 {
	if w.place.id == "" {
		return nil
	}
	tickets, reserves := make([]int64, len(r.Parts)), w.reserving.decide(r)
	for i := range r.Parts {
		// A waiter that reaches no majority must not keep the turn on the nodes that it does reach.
		if verdict := r.Parts[i].Verdict; verdict != quorum.Unknown && (verdict != quorum.Yes || reserves) {
			tickets[i] = w.place.ticket
		}
	}
	return tickets
}

// leaveLine gives up the waiter's place.
func (w *waiter) leaveLine() {
	if w.place.id == "" {
		return
	}
	r := round.New(w.leases.Nodes, len(w.Names))
	for i, name := range w.Names {
		p := &r.Parts[i]
		// It must outlast an attempt's Undo, which a node that is back could take for a return to the line.
		p.Kind, p.Key, p.Deadline = node.Leave, w.leases.Prefix+name, w.leases.ReleaseDeadline(&w.Terms, r.Sent)
		p.Call = scripts.Yield{Claim: scripts.Claim{Key: p.Key, Value: format.NoHold}, Place: scripts.Place{ID: w.place.id}}
	}
	w.cleanup = r.Start(round.Rules{Judge: round.Held{}})
}
