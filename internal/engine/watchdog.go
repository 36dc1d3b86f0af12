package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// healAfter is how soon a node that lacks the key is first seen to. It gives a
// rival's clean-up time to land.
const healAfter = 20 * time.Millisecond

var errGone = errors.New("a majority no longer has it")

// tick is the lease's one timer. It is set again before any I/O, so that a
// renewal which hangs cannot delay the signal of loss.
func (l *Lease) tick() {
	l.mu.Lock()
	now := l.engine.Now()
	renew := l.check(now) == nil && l.spec.Renew && !l.renewing && clock.Left(now, l.renewAt) <= 0
	l.renewing = l.renewing || renew
	l.arm(now)
	l.mu.Unlock()
	if !renew {
		return
	}

	err := l.Extend(context.Background())

	l.mu.Lock()
	defer l.mu.Unlock()
	now = l.engine.Now()
	if l.renewing = false; err != nil {
		l.renewAt = now.Add(min(l.spec.TTL/30, time.Second))
	}
	l.arm(now)
}

// Extend renews the lease for its TTL, and heals the nodes that lack the key.
func (l *Lease) Extend(ctx context.Context) error {
	if err := l.Err(); err != nil {
		return l.notHeld(err)
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("redlock: %q not extended: %w", l.spec.Name, err)
	}
	r := &round{engine: l.engine, sent: l.engine.Now(), missing: l}
	r.Kind, r.Key, r.Trail, r.Deadline = node.Upkeep, l.spec.Key, &l.trail, l.Until()
	r.Call = scripts.Renew{Claim: l.claim(), TTL: l.spec.TTL}
	verdict := r.start().wait(ctx, nil)

	l.mu.Lock()
	now := l.engine.Now()
	// A majority that comes after the end of validity revives nothing.
	if l.check(now) == nil {
		switch verdict {
		case granted:
			l.confirmed(r.sent)
			l.arm(now)
		case refused:
			l.lost(r.explain(errGone))
		default:
		}
	}
	cause, until := l.cause, l.until
	l.mu.Unlock()

	switch {
	case cause != nil:
		return l.notHeld(cause)
	case verdict == granted:
		l.heal(until)
		return nil
	default:
		return fmt.Errorf("redlock: %q not extended: %w", l.spec.Name, withContextError(ctx, r.explain(ErrNoQuorum)))
	}
}

// heal puts the key back on the nodes that lack it. Only a renewal that a
// majority has just confirmed may call it. If the lease ends meanwhile, the trail
// keeps the request from being sent after the release.
func (l *Lease) heal(until time.Time) {
	if l.missing.Empty() {
		return
	}
	request := &node.Request{
		Kind: node.Upkeep, Key: l.spec.Key, Trail: &l.trail, Deadline: until, Listener: (*healer)(l),
		Call: scripts.Heal{Claim: l.claim(), TTL: l.spec.TTL},
	}
	l.mu.Lock()
	l.heals = min(l.heals+1, 20)
	l.mu.Unlock()
	for i, n := range l.engine.set.Nodes {
		if l.missing.Remove(i) {
			n.Send(request)
		}
	}
}

// healer hears how a heal went.
type healer Lease

// Hear implements [node.Listener].
func (h *healer) Hear(i int, answer node.Answer) {
	l := (*Lease)(h)
	switch answer.Vote {
	case quorum.No:
		l.missingOn(i)
	case quorum.Yes:
		l.mu.Lock()
		defer l.mu.Unlock()
		l.heals = 0
	default:
	}
}

// missingOn notes a node that lacks the key, and brings the next renewal forward.
func (l *Lease) missingOn(i int) {
	l.missing.Add(i)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.timer != nil {
		now := l.engine.Now()
		l.hasten(now)
		l.arm(now)
	}
}

// reschedule sets the timer by the clock.
func (l *Lease) reschedule() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.arm(l.engine.Now())
}

func (l *Lease) claim() scripts.Claim { return scripts.Claim{Key: l.spec.Key, Value: l.value} }

// notHeld is the error for a call on a lease that has ended with cause.
func (l *Lease) notHeld(cause error) error {
	if errors.Is(cause, ErrLost) {
		return cause
	}
	return fmt.Errorf("%w: %q: it was unlocked", ErrLost, l.spec.Name)
}

// withContextError adds ctx's error to err, if it has one.
func withContextError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return err
}

// The methods below need l.mu.

// confirmed records that a majority granted a round that was sent at sent.
func (l *Lease) confirmed(sent time.Time) {
	if until := l.engine.Drift.ValidUntil(sent, l.spec.TTL); until.After(l.until) {
		l.until, l.renewAt = until, sent.Add(l.spec.TTL/3)
	}
}

// hasten backs off, as a foreign key can stay on a node for good.
func (l *Lease) hasten(now time.Time) {
	if soon := now.Add(healAfter << l.heals); soon.Before(l.renewAt) {
		l.renewAt = soon
	}
}

func (l *Lease) arm(now time.Time) {
	if l.cause == nil {
		l.timer.Reset(l.nextTick(now))
	}
}

func (l *Lease) nextTick(now time.Time) time.Duration {
	next := min(l.validLeft(now), l.holdLeft(now))
	if l.spec.Renew && !l.renewing {
		next = min(next, clock.Left(now, l.renewAt))
	}
	return next
}
