package engine

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/scripts"
)

// tidyWithin is how long a bid that failed waits for its clean-up, so that the
// caller's next step does not run into its remains.
const tidyWithin = 25 * time.Millisecond

// bid is one call of Acquire.
type bid struct {
	*Engine
	Spec
	// lease is what the bid becomes if it wins.
	lease *Lease
	// latest is the newest attempt's rounds, and last is the worst round of the newest
	// that came to an end or, failing that, of the first.
	latest rounds
	last   *round
	// cleanup releases what the latest attempt got.
	cleanup rounds
	slot    int // the permit to ask for
	keeping keeping

	ticket   int64 // in the nodes' line; zero until it is settled
	disputed bool  // the nodes issued different tickets in the latest round
	behind   bool  // it had to queue behind another bid of this client
	full     bool  // there was no room to wait
}

// Acquire takes a lock. ctx bounds only the wait.
func (e *Engine) Acquire(ctx context.Context, spec Spec) (*Lease, error) {
	if !e.enter() {
		return nil, NotAcquired(spec.Names, ErrClosed)
	}
	defer e.bids.Done()
	b := bid{Engine: e, Spec: spec, lease: newLease(e, spec.Terms)}
	if resumed, ok := ParseValue(spec.Resumes); ok {
		b.slot = resumed.Slot
	} else if spec.Kind > 0 {
		b.slot = rand.N(int(spec.Kind))
	}
	switch {
	case spec.Resumes != "":
		b.attempt(ctx, false)
	case spec.MaxWait == 0:
		b.try(ctx)
	default:
		b.await(ctx)
	}
	if b.lease.begun() {
		return b.lease, nil
	}
	b.withdraw()
	return nil, NotAcquired(spec.Names, b.failure(ctx))
}

// attempt runs one round for each name, and reports whether that made us the
// holder. With plain, an exclusive lock is asked for by SET NX.
//
// Each attempt has a value of its own. Were a released value counted again, a
// late clean-up could erase a vote that the new majority rests on.
func (b *bid) attempt(ctx context.Context, plain bool) bool {
	if b.interrupted(ctx) != nil {
		return false
	}
	value, sent := newValue(b.Kind, b.slot, b.Label), b.Now()
	until := b.Drift.ValidUntil(sent, b.TTL)
	// The hold starts within the TTL, so the key outlasts its minimum even if we die.
	life := b.TTL + b.withDrift(b.MinHold)
	request := b.request()
	b.latest = b.lease.ask(sent, func(p *part, r *round) {
		r.count, r.rule, r.impatient, r.part = countNew, b.lease.restartRule(), b.MaxWait != 0, p
		r.Kind, r.Deadline = node.Acquire, until
		request.Hold = p.hold(value, life)
		if r.Call = request; b.Resumes != "" {
			r.Call = scripts.Swap{Hold: request.Hold, Old: b.Resumes}
		} else if plain && b.Kind == Exclusive {
			r.Plain = []any{"set", p.key, value, "nx", "px", life.Milliseconds()}
		}
	})
	worst := b.latest.wait(ctx, b.stopping)
	now := b.Now()
	inTime := clock.Left(now, until) > 0 && (b.LongestTTL == 0 || clock.Left(now, sent.Add(b.longestRound())) > 0)
	if worst.verdict == granted && inTime && b.lease.begin(value, sent, now, worst.excepted()) {
		return true
	}
	if worst.verdict != open || b.last == nil {
		b.last = worst
	}
	b.settleTicket()
	b.retreat(value)
	return false
}

// request returns the part of an attempt's request that concerns the line.
func (b *bid) request() scripts.Acquire {
	request := scripts.Acquire{Place: scripts.Place{ID: b.lease.place, Ticket: b.ticket}}
	if request.Place.ID != "" && b.ticket == 0 {
		// The nodes' time, so that they seldom have to raise it, and then all agree.
		request.Proposed, request.Place.Ticket = true, b.nodeTime()
		if !b.behind { // one that has queued was admitted long ago
			request.Limit = b.MaxWaiters
		}
	}
	return request
}

// retreat releases a failed attempt's value on each node that did not plainly
// refuse it.
func (b *bid) retreat(value string) {
	keep := b.lease.place == "" || b.keeping.decide(b.latest)
	var rest time.Duration
	if b.Resumes != "" { // the swap may have replaced a hold that is owed one
		rest = b.withDrift(b.MinHold)
	}
	attempts := b.latest
	b.cleanup = b.lease.ask(b.Now(), func(p *part, r *round) {
		ticket := b.ticket
		// A waiter that cannot win must not keep the turn on the nodes that it reaches.
		// It has its ticket still, and comes back to the same place.
		if verdict := attempts[0].verdict; verdict == unreached || (verdict == granted && !keep) {
			ticket = 0
		}
		p.prepareRelease(r, value, ticket, rest)
		r.Undoes, attempts = &attempts[0].Request, attempts[1:]
	})
}

// withdraw ends a bid that failed.
func (b *bid) withdraw() {
	b.lease.endTrails()
	if b.lease.place != "" {
		// A value that no key has: the attempts have each released their own.
		b.cleanup = b.lease.ask(b.Now(), func(p *part, r *round) { p.prepareRelease(r, valuePrefix, 0, 0) })
	}
	if b.cleanup != nil {
		ctx, cancel := context.WithTimeout(context.Background(), tidyWithin)
		defer cancel()
		b.cleanup.wait(ctx, b.stopping)
	}
}

// interrupted returns what has ended the bid from outside, if anything.
func (b *bid) interrupted(ctx context.Context) error {
	select {
	case <-b.stopping:
		return ErrClosed
	default:
		return ctx.Err()
	}
}

// failure says why the bid ended without the lock.
func (b *bid) failure(ctx context.Context) error {
	stop := b.interrupted(ctx)
	var reason error
	switch {
	case b.full:
		return fmt.Errorf("%w: the limit is %d", ErrTooManyWaiters, b.MaxWaiters)
	case errors.Is(stop, ErrClosed), b.last == nil && !b.behind:
		return stop
	case b.last == nil:
		reason = ErrTaken
	case b.last.verdict == refused && b.Resumes != "":
		reason = b.last.explain(fmt.Errorf("%w: it was resumed already, or has expired", ErrLost))
	case b.last.verdict == refused:
		reason = b.last.explain(ErrTaken)
	case b.last.verdict == granted:
		reason = b.last.explain(errTooLate)
	default:
		reason = b.last.explain(ErrNoQuorum)
	}
	if len(b.Names) > 1 && b.last != nil {
		reason = fmt.Errorf("%q: %w", strings.TrimPrefix(b.last.Key, b.Prefix), reason)
	}
	switch {
	case stop != nil:
		return fmt.Errorf("%w: %w", stop, reason)
	case b.MaxWait > 0:
		return fmt.Errorf("waited %v: %w", b.MaxWait, reason)
	default:
		return reason
	}
}
