package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	// formatPrefix starts whatever we store under a lock's key, and gives its version.
	formatPrefix = "rl1"
	valuePrefix  = formatPrefix + ":"
)

// tidyWithin is how long a bid that failed waits for its clean-up, so that the
// caller's next step does not run into its remains.
const tidyWithin = 25 * time.Millisecond

var errTooLate = fmt.Errorf("%w: the majority answered only after the TTL", ErrNoQuorum)

// Spec is a checked description of the lock that a caller wants.
type Spec struct {
	Name string // for messages
	Key  string
	TTL  time.Duration // whole milliseconds
	// MaxWait is zero for one attempt, and negative for no limit.
	MaxWait time.Duration
	// MaxHold is zero for no limit.
	MaxHold    time.Duration
	MaxWaiters int
	Renew      bool
}

// bid is one call of Acquire.
type bid struct {
	*Engine
	Spec
	// lease is what the bid becomes if it wins.
	lease *Lease
	// last is the latest round that came to an end or, failing that, the first.
	last *round
	// cleanup releases what the latest round got.
	cleanup *round

	ticket   int64 // in the nodes' line; zero until it is settled
	disputed bool  // the nodes issued different tickets in the latest round
	behind   bool  // it had to queue behind another bid of this client
	full     bool  // there was no room to wait
}

// Acquire takes a lock. ctx bounds only the wait.
func (e *Engine) Acquire(ctx context.Context, spec Spec) (*Lease, error) {
	if !e.enter() {
		return nil, NotAcquired(spec.Name, ErrClosed)
	}
	defer e.bids.Done()
	b := bid{Engine: e, Spec: spec, lease: newLease(e, spec)}
	if (spec.MaxWait == 0 && b.try(ctx)) || (spec.MaxWait != 0 && b.await(ctx)) {
		return b.lease, nil
	}
	b.withdraw()
	return nil, NotAcquired(spec.Name, b.failure(ctx))
}

// attempt runs one round, and reports whether it made us the holder.
//
// Each attempt has a value of its own. Were a released value counted again, a
// late clean-up could erase a vote that the new majority rests on.
func (b *bid) attempt(ctx context.Context, plain bool) bool {
	if b.interrupted(ctx) != nil {
		return false
	}
	claim := scripts.Claim{Key: b.Key, Value: valuePrefix + uuid.NewString()}
	r := &round{engine: b.Engine, sent: b.Now(), newLock: true, rule: b.restartRule(b.TTL), missing: b.lease}
	r.impatient = b.MaxWait != 0
	until := b.Drift.ValidUntil(r.sent, b.TTL)
	r.Kind, r.Key, r.Trail, r.Deadline = node.Acquire, b.Key, &b.lease.trail, until
	r.Call = b.call(claim)
	if plain {
		r.Plain = []any{"set", b.Key, claim.Value, "nx", "px", b.TTL.Milliseconds()}
	}
	verdict := r.start().wait(ctx, b.stopping)
	if now := b.Now(); verdict == granted && clock.Left(now, until) > 0 && b.lease.begin(claim.Value, r.sent, now) {
		return true
	}
	if verdict != open || b.last == nil {
		b.last = r
	}
	b.settleTicket(r)
	b.cleanup = b.lease.sendRelease(claim, b.ticket, &r.Request)
	return false
}

func (b *bid) call(claim scripts.Claim) scripts.Acquire {
	call := scripts.Acquire{Claim: claim, TTL: b.TTL, Place: scripts.Place{ID: b.lease.place, Ticket: b.ticket}}
	if call.Place.ID != "" && b.ticket == 0 {
		// The nodes' time, so that they seldom have to raise it, and then all agree.
		call.Proposed, call.Place.Ticket = true, b.nodeTime()
		if !b.behind { // one that has queued was admitted long ago
			call.Limit = b.MaxWaiters
		}
	}
	return call
}

// withdraw ends a bid that failed.
func (b *bid) withdraw() {
	b.lease.trail.End()
	if b.lease.place != "" {
		// A value that no key has: the attempts have each released their own.
		b.cleanup = b.lease.sendRelease(scripts.Claim{Key: b.Key, Value: valuePrefix}, 0, nil)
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
	case b.last.verdict == refused:
		reason = b.last.explain(ErrTaken)
	case b.last.verdict == granted:
		reason = b.last.explain(errTooLate)
	default:
		reason = b.last.explain(ErrNoQuorum)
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
