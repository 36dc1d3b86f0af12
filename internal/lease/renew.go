package lease

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

var errGone = errors.New("a majority no longer has it")

// tick runs on the timer that all leases share, so it waits for nothing. A lease that is busy
// gets a goroutine of its own. So does one that is to end, as that runs its contexts' code.
func (l *Lease) tick() {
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
		if l.failure == nil && l.majorityIsUp() {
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

// hurry has the watchdog try again at once, if its last renewal failed or is held back. It needs l.mu.
func (l *Lease) hurry() {
	if (l.state == renewing || l.failure != nil) && !l.hurried {
		l.hurried = true
		l.become(renewing, nil)
		l.client.watchdog.Due(l)
	}
}

// renewalIn is the time until the watchdog's next renewal is due. It needs l.mu.
func (l *Lease) renewalIn(now time.Time) time.Duration {
	if !l.terms.Renew || l.state != held {
		return never
	}
	return clock.Left(now, l.until) - l.renewWhenLeft
}

// Renew implements watchdog.Lease. No goroutine waits for the round.
func (l *Lease) Renew(done func(answered bool)) bool {
	if l.Err() != nil {
		return false
	}
	backers := make([]node.Mask, len(l.parts))
	l.startRenewal(node.Renew, backers, func(r *round.Round) {
		worst := r.Worst()
		cause := l.countRenewal(r, backers)

		l.mu.Lock()
		now := l.now()
		l.become(held, nil)
		l.failure = nil
		if worst.Verdict != quorum.Yes {
			l.failure, l.renewWhenLeft = worst, clock.Left(now, l.until)-min(l.terms.TTL/30, time.Second)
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
	if cause == nil && r.Worst().Verdict == quorum.Unknown && l.awaitReclaims(ctx, r) {
		r, cause = l.extend(ctx)
	}
	err := l.renewalError(ctx, r.Worst(), cause)
	if l.client.Renewed != nil {
		l.client.Renewed(l.terms.Names, err)
	}
	return err
}

func (l *Lease) extend(ctx context.Context) (_ *round.Round, cause error) {
	backers := make([]node.Mask, len(l.parts))
	r := l.startRenewal(node.Extend, backers, nil)
	r.Wait(ctx, nil)
	return r, l.countRenewal(r, backers)
}

// startRenewal collects each name's backers, should the round be granted.
func (l *Lease) startRenewal(kind node.Kind, backers []node.Mask, then func(*round.Round)) *round.Round {
	l.mu.Lock()
	// Read before the round is sent, as a round cannot vouch for its own voters.
	until, trusts := l.until, l.trustsServersUpBy
	r := l.newRound(kind)
	l.hurried = l.hurried && kind != node.Renew
	l.mu.Unlock()
	for i := range r.Parts {
		r.Parts[i].Call, r.Parts[i].Deadline = scripts.Renew{l.hold(r.Parts[i].Key, l.terms.TTL)}, until
	}
	return r.Start(round.Rules{Judge: round.Held{}, Screener: &renewalVotes{l, trusts, backers}, Then: then})
}

// renewalVotes strikes out the answers to a renewal that must not count.
type renewalVotes struct {
	lease   *Lease
	trusts  time.Time
	backers []node.Mask
}

func (v *renewalVotes) Screen(part, from int, answer *node.Answer) error {
	l, p := v.lease, &v.lease.parts[part]
	l.note(part, from, answer)
	if (answer.Vote == quorum.No || p.doubted.Has(from)) && l.mayReclaim(part, from, answer.Process) {
		l.reclaim(part, from)
		return errReclaiming
	}
	return p.count(from, answer, v.trusts, &v.backers[part])
}

// countRenewal acts on a renewal that has ended, and returns why the lease has, or nil.
// A majority that comes after the end of validity revives nothing.
func (l *Lease) countRenewal(r *round.Round, backers []node.Mask) error {
	worst := r.Worst()
	l.mu.Lock()
	now := l.now()
	if l.check(now) == nil && worst.Verdict == quorum.Yes {
		if l.confirm(r.Sent) {
			for i := range l.parts {
				l.parts[i].back(&backers[i])
			}
		}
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
