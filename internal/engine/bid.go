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

// valuePrefix marks a value as ours, and gives its format's version.
const valuePrefix = "rl1:"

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
	MaxHold time.Duration
	Renew   bool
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
}

// Acquire takes a lock. ctx bounds only the wait.
func (e *Engine) Acquire(ctx context.Context, spec Spec) (*Lease, error) {
	if !e.enter() {
		return nil, NotAcquired(spec.Name, ErrClosed)
	}
	defer e.bids.Done()
	b := bid{Engine: e, Spec: spec, lease: newLease(e, spec)}
	if b.try(ctx) || (spec.MaxWait != 0 && b.await(ctx)) {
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
	until := b.Drift.ValidUntil(r.sent, b.TTL)
	r.Kind, r.Key, r.Trail, r.Deadline = node.Acquire, b.Key, &b.lease.trail, until
	r.Call = scripts.Acquire{Claim: claim, TTL: b.TTL}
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
	b.cleanup = b.lease.sendRelease(claim, &r.Request)
	return false
}

// withdraw ends a bid that failed.
func (b *bid) withdraw() {
	b.lease.trail.End()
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

// sleep reports whether d passed without an interruption.
func (b *bid) sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
	case <-b.stopping:
	}
	return false
}

// failure says why the bid ended without the lock.
func (b *bid) failure(ctx context.Context) error {
	stop := b.interrupted(ctx)
	if b.last == nil || errors.Is(stop, ErrClosed) {
		return stop
	}
	reason := ErrNoQuorum
	switch b.last.verdict {
	case refused:
		reason = ErrTaken
	case granted:
		reason = errTooLate
	default:
	}
	switch reason = b.last.explain(reason); {
	case stop != nil:
		return fmt.Errorf("%w: %w", stop, reason)
	case b.MaxWait > 0:
		return fmt.Errorf("waited %v: %w", b.MaxWait, reason)
	default:
		return reason
	}
}
