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

// tick runs on the lease's timer. It sets the timer again and leaves all I/O to the
// watchdog, so a renewal that hangs cannot delay the signal of loss.
func (l *Lease) tick() {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := l.now()
	if l.check(now) == nil && l.renewalIn(now) <= 0 {
		l.become(renewing, nil)
		if l.failure == nil && l.client.Nodes.MajorityUp() {
			l.client.watchdog.Due(l)
		} else {
			l.client.watchdog.Retry(l, l.until)
		}
	}
	l.arm(now)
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
	l.startRenewal(node.Renew, func(r *round.Round) {
		worst := r.Worst()
		cause := l.countRenewal(r)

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
		if l.client.Renewed != nil { // not on this goroutine, which is a node's
			go l.client.Renewed(l.terms.Names, l.renewalError(context.Background(), worst, cause))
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
	r := l.startRenewal(node.Extend, nil)
	r.Wait(ctx, nil)
	err := l.renewalError(ctx, r.Worst(), l.countRenewal(r))
	if l.client.Renewed != nil {
		l.client.Renewed(l.terms.Names, err)
	}
	return err
}

func (l *Lease) startRenewal(kind node.Kind, then func(*round.Round)) *round.Round {
	l.mu.Lock()
	until, trusts := l.until, l.trustsServersUpBy
	r := l.newRound(kind) // after trusts was read, so that no later round can have moved it
	l.mu.Unlock()
	for i := range r.Parts {
		r.Parts[i].Call, r.Parts[i].Deadline = scripts.Renew{l.hold(r.Parts[i].Key, l.terms.TTL)}, until
	}
	return r.Start(round.Rules{Judge: round.Held{}, Then: then, Screen: func(part, from int, answer *node.Answer) error {
		l.note(part, from, answer)
		return l.client.distrust(answer, trusts)
	}})
}

// countRenewal acts on a renewal that has ended, and returns why the lease has, or nil.
// A majority that comes after the end of validity revives nothing.
func (l *Lease) countRenewal(r *round.Round) error {
	worst := r.Worst()
	l.mu.Lock()
	now := l.now()
	if l.check(now) == nil && worst.Verdict == quorum.Yes {
		l.confirm(r.Sent)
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
