package lease

import (
	"context"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// releases is how far the calls of Release have come.
type releases uint8

const (
	oneRelease releases = iota + 1
	severalReleases
	freed // a majority has answered one
)

// Release ends the lease, and only then frees its keys. The release is sent whatever has
// become of ctx, and nodes that miss it get it when they are back.
func (l *Lease) Release(ctx context.Context) error {
	l.mu.Lock()
	now := l.now()
	loss := l.check(now)
	if !errors.Is(loss, errs.ErrLost) {
		loss = nil
	}
	l.become(released, context.Canceled)
	if l.releases < severalReleases {
		l.releases++
	}
	nothingToFree, minHoldLeft := l.releases == freed || l.state == detached, l.minHoldLeft(now)
	if l.contexts != nil && l.contexts.released != nil {
		defer l.contexts.released()
	}
	l.mu.Unlock()
	if nothingToFree {
		return loss
	}

	kind := node.Release
	if l.place != "" {
		kind = node.Leave
	}
	r := l.free(kind, l.value, minHoldLeft, nil)
	l.client.held.Remove(l) // only now, so that Shutdown flushes the release
	// ctx may be the lock's own, or that of work which was cancelled. Neither is a wish not to wait.
	if ctx.Err() != nil {
		ctx = context.Background()
	}
	if minHoldLeft > 0 { // again, as its work may have started after the record was written
		l.keepMinHold(ctx)
	}
	verdict := r.Wait(ctx, nil)
	for i := range r.Parts {
		if p := &r.Parts[i]; p.Verdict != quorum.No && !quorum.Count(p.Ballots).Answered() {
			reason := errs.WithContext(ctx, p.Explain(errs.ErrNoQuorum))
			return errors.Join(loss, errs.About(errs.ErrUnconfirmed, l.terms.Names, reason))
		}
	}
	if verdict != quorum.Yes || errors.Is(loss, errs.ErrForced) { // the name may be closed until we let go
		l.free(node.Release, format.StandIn(l.value), 0, nil).Wait(ctx, nil)
	}

	l.mu.Lock()
	defer l.mu.Unlock()
	sole := l.releases == oneRelease
	l.releases = freed
	// The lock had been lost unnoticed. Only a sole release can tell, as one of several may
	// find the keys freed by another.
	if verdict == quorum.No && sole && loss == nil && !l.wasOnlyForgotten(r, now) {
		l.cause = errs.About(errs.ErrLost, l.terms.Names, r.Worst().Explain(errGone))
		return l.cause
	}
	return loss
}

// wasOnlyForgotten reports whether a release was refused only because backers had forgotten the
// value. They have granted nothing since, so the lock was ours to the end. It needs l.mu.
func (l *Lease) wasOnlyForgotten(r *round.Round, at time.Time) bool {
	for i := range r.Parts {
		p := &r.Parts[i]
		mayHaveHadIt := len(p.Ballots)
		for j, b := range p.Ballots {
			if b.Vote == quorum.No && !l.mayHaveForgotten(&l.parts[i].voters[j], p.Process(j), at) {
				mayHaveHadIt--
			}
		}
		if !quorum.Enough(mayHaveHadIt, len(p.Ballots)) {
			return false
		}
	}
	return true
}

// Undo frees what a failed attempt got. A caller that has a place passes a ticket for each
// name, and stays in the lines of those whose ticket is not zero.
func (a Attempt) Undo(tickets []int64) *round.Round {
	if a.lease.place == "" { // otherwise a slow node is still to hear of the caller's place
		a.lease.dropUnsent()
	}
	return a.lease.free(node.Undo, a.lease.value, 0, tickets)
}

// free starts the round that removes the lease's value or its stand-in, and
// keeps each name closed for what is left of the minimum hold.
func (l *Lease) free(kind node.Kind, value string, minHoldLeft time.Duration, tickets []int64) *round.Round {
	r := l.newRound(kind)
	for i := range r.Parts {
		p := &r.Parts[i]
		p.Deadline = l.client.ReleaseDeadline(&l.terms, r.Sent)
		claim, place := scripts.Claim{Key: p.Key, Value: value}, scripts.Place{ID: l.place}
		if tickets != nil {
			place.Ticket = tickets[i]
		}
		if l.place == "" && minHoldLeft == 0 && l.terms.Kind == format.Exclusive {
			p.Call = scripts.Release{claim} // the cheaper script
		} else {
			p.Call = scripts.Yield{Claim: claim, Place: place, MinHoldLeft: minHoldLeft}
		}
	}
	return r.Start(round.Rules{Judge: round.Held{}})
}

// ReleaseDeadline is when a release has nothing left to free. The request that stores the
// value can wait on a silent connection before the key's life starts.
func (c *Client) ReleaseDeadline(t *Terms, sent time.Time) time.Time {
	return sent.Add(c.Nodes.IOTimeout() + c.keyLife(t))
}
