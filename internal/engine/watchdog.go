package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/scripts"
)

// tick is the lease's one timer. It is set again before any I/O, so that a
// renewal which hangs cannot delay the signal of loss.
func (l *Lease) tick() {
	l.mu.Lock()
	now := l.engine.Now()
	renew := l.check(now) == nil && l.terms.Renew && !l.renewing && clock.Left(now, l.until) <= l.lead
	l.renewing = l.renewing || renew
	l.arm(now)
	l.mu.Unlock()
	if renew {
		l.engine.renewals.do(l.renew)
	}
}

// renew keeps no goroutine waiting: with slow nodes, there would soon be one for each lock.
func (l *Lease) renew() {
	renewal := l.startRenewal()
	renewal.then(func() {
		err := l.finishRenewal(context.Background(), renewal)

		l.mu.Lock()
		defer l.mu.Unlock()
		now := l.engine.Now()
		if l.renewing, l.trouble = false, err; err != nil {
			l.lead = clock.Left(now, l.until) - min(l.terms.TTL/30, time.Second)
		}
		l.arm(now)
	})
}

// Extend renews the lease for its TTL, and heals the nodes that lack a key.
func (l *Lease) Extend(ctx context.Context) error {
	if err := l.Err(); err != nil {
		return l.NotHeld(err)
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("redlock: %s not extended: %w", quote(l.terms.Names), err)
	}
	return l.finishRenewal(ctx, l.startRenewal())
}

// startRenewal does not count a server that started after the last granted round was
// sent. It may have forgotten its vote for a rival whose round is still open. Were the
// lock to rest on it, our key could lapse on a node that then completes the rival's
// majority.
func (l *Lease) startRenewal() rounds {
	l.mu.Lock()
	sent, until, trusts := l.engine.Now(), l.until, l.trusts
	l.mu.Unlock()
	if l.engine.RestartOff {
		trusts = time.Time{}
	}
	return l.ask(sent, func(p *part, r *round) {
		r.Kind, r.Deadline, r.part, r.upBy = node.Upkeep, until, p, trusts
		r.Call = scripts.Renew{p.hold(l.value, l.terms.TTL)}
	})
}

func (l *Lease) finishRenewal(ctx context.Context, renewal rounds) (err error) {
	if l.engine.Renewed != nil {
		defer func() { l.engine.Renewed(l.terms.Names, err) }()
	}
	r := renewal.wait(ctx, nil)

	l.mu.Lock()
	now := l.engine.Now()
	// A majority that comes after the end of validity revives nothing.
	if l.check(now) == nil {
		switch r.verdict {
		case granted:
			l.confirmed(r.sent)
			l.arm(now)
		case refused:
			l.lost(r.explain(errGone))
		default:
		}
	}
	cause, until, rest := l.cause, l.until, l.restLeft(now)
	l.mu.Unlock()

	switch {
	case cause != nil:
		return l.NotHeld(cause)
	case r.verdict != granted:
		return fmt.Errorf("redlock: %s not extended: %w", quote(l.terms.Names), withContextError(ctx, r.explain(ErrNoQuorum)))
	}
	for i := range l.parts {
		l.parts[i].heal(until, rest)
	}
	return nil
}

// reschedule sets the timer by the clock.
func (l *Lease) reschedule() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.arm(l.engine.Now())
}

// The methods below need l.mu.

// confirmed records that a majority granted a round that was sent at sent.
func (l *Lease) confirmed(sent time.Time) {
	// A rival with a longer TTL can keep its round open for longer than this key lasts.
	longer := max(0, min(l.engine.LongestTTL, l.engine.longestRound())-l.terms.TTL)
	if trusts := sent.Add(-longer); trusts.After(l.trusts) {
		l.trusts = trusts
	}
	if until := l.engine.Drift.ValidUntil(sent, l.terms.TTL); until.After(l.until) {
		l.until, l.lead = until, until.Sub(sent)-l.terms.TTL/3
	}
}

// hasten backs off, as a foreign key can stay on a node for good.
func (l *Lease) hasten(now time.Time) {
	l.lead = max(l.lead, clock.Left(now, l.until)-healAfter<<l.heals)
}

func (l *Lease) arm(now time.Time) {
	if l.cause == nil {
		l.timer.Reset(l.nextTick(now))
	}
}

func (l *Lease) nextTick(now time.Time) time.Duration {
	next := min(l.validLeft(now), l.holdLeft(now))
	if l.terms.Renew && !l.renewing {
		next = min(next, clock.Left(now, l.until)-l.lead)
	}
	return next
}
