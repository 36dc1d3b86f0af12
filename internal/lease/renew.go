package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	// noRenewal is the renewWhenLeft of a lease that is valid to the end of its TTL, and is not to be renewed.
	noRenewal = -never
	// maxExtends lets Extend see a reclaim through that has to remove a remnant and to recall the old primary.
	maxExtends = 4
)

var errGone = errors.New("a majority no longer has it")

// Index implements [watchdog.Timed].
func (l *Lease) Index() *int32 { return &l.index }

// Attend implements [watchdog.Timed], and so waits for nothing. A lease that is busy
// gets a goroutine of its own. So does one that is to end, as that runs its contexts' code.
func (l *Lease) Attend() {
	if l.mu.TryLock() {
		defer l.mu.Unlock()
		if now := l.now(); min(l.validLeft(now), l.holdLeft(now)) > 0 {
			l.attend(now)
			return
		}
	}
	go func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.attend(l.now())
	}()
}

// attend ends the lease or has it renewed, if either is due. It leaves all I/O to the watchdog,
// so a renewal that hangs cannot delay the signal of loss. It needs l.mu.
func (l *Lease) attend(now time.Time) {
	if l.check(now) == nil && l.renewalIn(now) <= 0 {
		l.become(renewing, nil)
		// Reclaims fall due all at once, so they go as retries do: the most pressing first, and only so many at a time.
		if l.failure == nil && !l.reclaimDue && l.majorityIsUp() {
			l.client.watchdog.Due(l)
		} else {
			l.client.watchdog.Retry(l, l.until)
		}
	}
	l.arm(now)
}

func (l *Lease) majorityIsUp() bool {
	for i := range l.parts {
		if !l.client.Nodes.MajorityUp(l.parts[i].key) {
			return false
		}
	}
	return true
}

// renewalIn is the time until the watchdog's next renewal is due. It needs l.mu.
func (l *Lease) renewalIn(now time.Time) time.Duration {
	switch {
	case l.state == held && l.reclaimDue:
		return 0
	case l.state == held && l.renewWhenLeft != noRenewal:
		return clock.Left(now, l.until) - l.renewWhenLeft
	default:
		return never
	}
}

// Renew implements watchdog.Lease. No goroutine waits for the round.
func (l *Lease) Renew(done func(answered bool)) bool {
	if l.Err() != nil {
		return false
	}
	l.startRenewal(node.Renew, func(r *round.Round, v *votes) {
		worst := r.Worst()
		cause := l.countRenewal(r, v)

		l.mu.Lock()
		now := l.now()
		l.become(held, nil)
		l.failure = nil
		if worst.Verdict != quorum.Yes {
			l.failure, l.renewWhenLeft = worst, clock.Left(now, l.until)-min(l.reliance(l.terms.TTL)/30, time.Second)
		}
		l.arm(now)
		l.mu.Unlock()

		done(worst.Verdict == quorum.No || quorum.Count(worst.Ballots).Answered())
		if c := l.client; c.Renewed != nil {
			err := l.renewalError(context.Background(), worst, cause)
			c.hooks.Add(func() { c.Renewed(l.terms.Names, err) })
		}
	})
	return true
}

// Extend renews the lease now, and waits for the outcome.
func (l *Lease) Extend(ctx context.Context) error {
	if err := l.Err(); err != nil {
		return l.NotHeld(err)
	}
	if err := ctx.Err(); err != nil {
		return l.notExtended(err)
	}
	r, cause := l.extend(ctx)
	for try := 1; try < maxExtends && cause == nil && isReclaiming(r) && pause.For(ctx, nil, l.client.Nodes.Patience()); try++ {
		r, cause = l.extend(ctx)
	}
	err := l.renewalError(ctx, r.Worst(), cause)
	if l.client.Renewed != nil {
		l.client.Renewed(l.terms.Names, err)
	}
	return err
}

func (l *Lease) extend(ctx context.Context) (_ *round.Round, cause error) {
	r, v := l.startRenewal(node.Extend, nil)
	r.Wait(ctx, nil)
	return r, l.countRenewal(r, v)
}

// isReclaiming reports whether a renewal failed for a reclaim that needs another round.
func isReclaiming(r *round.Round) bool {
	for err := range r.Errors {
		if r.Worst().Verdict == quorum.Unknown && (errors.Is(err, errRemnant) || errors.Is(err, errLeaving)) {
			return true
		}
	}
	return false
}

func (l *Lease) startRenewal(kind node.Kind, then func(*round.Round, *votes)) (*round.Round, *votes) {
	l.mu.Lock()
	r, until, life := l.newRound(kind), l.until, l.terms.TTL
	if kind == node.Renew {
		life, l.reclaimDue = l.lifeLeft(r.Sent), false
	}
	l.mu.Unlock()
	v := l.newVotes(r.Sent, life, true)
	v.extends = kind == node.Extend
	for i := range r.Parts {
		p := &r.Parts[i]
		p.Call, p.Deadline, p.Need, p.Reclaimer = scripts.Renew{l.hold(p.Key, life)}, until, l.need, v
	}
	rules := round.Rules{Judge: round.Held{}, Screener: v}
	if then != nil {
		rules.Then = func(r *round.Round) { then(r, v) }
	}
	return r.Start(rules), v
}

// countRenewal acts on a renewal that has ended, and returns why the lease has, or nil.
// A majority that comes after the end of validity revives nothing.
func (l *Lease) countRenewal(r *round.Round, v *votes) error {
	worst := r.Worst()
	l.mu.Lock()
	now := l.now()
	if l.check(now) == nil && worst.Verdict == quorum.Yes {
		l.confirm(v)
		l.arm(now)
	} else if worst.Verdict == quorum.No {
		l.lose(worst.Explain(errGone))
	}
	cause := l.cause
	l.mu.Unlock()
	if cause == nil && worst.Verdict == quorum.Yes {
		l.heal()
	}
	return cause
}

func (l *Lease) renewalError(ctx context.Context, worst *round.Part, cause error) error {
	switch {
	case cause != nil:
		return l.NotHeld(cause)
	case worst.Verdict != quorum.Yes:
		return l.notExtended(errs.WithContext(ctx, worst.Explain(errs.ErrNoQuorum)))
	default:
		return nil
	}
}

func (l *Lease) notExtended(reason error) error {
	return fmt.Errorf("redlock: %s not extended: %w", errs.Quote(l.terms.Names), reason)
}
