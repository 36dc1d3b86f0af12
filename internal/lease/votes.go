package lease

import (
	"errors"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// votes follows the answers to one attempt or renewal, even after it has ended.
type votes struct {
	lease   *Lease
	renewal bool
	extends bool // it is a caller's, and so starts the TTL again
	sent    time.Time
	life    time.Duration // that the keys are given
	offer   time.Time     // see validUntil
	// until is how long all of the yeses that counted can be relied on. It is guarded by lease.mu.
	until time.Time
}

func (l *Lease) newVotes(sent time.Time, life time.Duration, renewal bool) *votes {
	offer := l.validUntil(sent, life)
	return &votes{lease: l, renewal: renewal, sent: sent, life: life, offer: offer, until: offer}
}

// Screen implements [round.Screener].
func (v *votes) Screen(part, from int, answer *node.Answer) error {
	l := v.lease
	if v.renewal && answer.Vote == quorum.Yes && scripts.ReadReclaim(answer.Reply).Restored {
		defer l.afterReclaim(from)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if v.renewal && l.state == released { // the release is judged by the standings that it set out with
		return nil
	}
	p := &l.parts[part]
	if answer.Vote != quorum.Yes {
		return v.takeRefusal(p, from, answer)
	}
	if v.renewal {
		if err := v.mayCount(p, from, answer.Process); err != nil {
			return err
		}
	}
	until := l.vouchedUntil(v.offer, answer.Process)
	v.until = earlier(v.until, until)
	if voter, past := &p.voters[from], clock.Left(l.until, until); !voter.backs() || past >= voter.past || !voter.from.SameReign(answer.Process) {
		voter.see(counted)
		voter.from, voter.past = answer.Process, past
	}
	return nil
}

// The methods below need l.mu.

// mayCount returns why a yes to a renewal does not count, or nil. Package node has judged one to an attempt.
func (v *votes) mayCount(p *part, from int, process *node.Process) error {
	l, now := v.lease, v.lease.now()
	if err := l.need.Doubt(&process.Reign, v.sent); err != nil {
		return err
	}
	switch err := l.need.Bar(&process.Reign, v.sent); {
	case err == nil:
		return nil
	case !l.isBacker(&p.voters[from], now):
		return err
	default:
		return l.move(p, from, process, now)
	}
}

// takeRefusal returns an error for a no that is not to count as one.
func (v *votes) takeRefusal(p *part, from int, answer *node.Answer) error {
	l := v.lease
	_, barred := errors.AsType[*reign.Grace](answer.Err)
	switch {
	case answer.Vote != quorum.No && !barred:
	case v.renewal && l.rememberRemnant(p, from, answer):
		return errRemnant
	default:
		l.healOrEnd(p, from, answer)
	}
	return nil
}

// healOrEnd brings the next renewal forward, to heal a node that lacks the value. One node's word of
// a forced release is enough to end the lease.
func (l *Lease) healOrEnd(p *part, from int, answer *node.Answer) {
	p.voters[from].see(refused)
	if answer.Reply.Status == scripts.Revoked {
		l.lose(errs.ErrForced)
	} else if l.state.isHeld() {
		l.renewSoon()
	}
}

// isBacker reports whether we still rely on a node's yes.
func (l *Lease) isBacker(v *voter, now time.Time) bool {
	if clock.Left(now, l.until)+v.past <= 0 {
		v.see(ranOut)
	}
	return v.backs()
}

// confirm records that a majority has granted a round. It never shortens the validity.
func (l *Lease) confirm(v *votes) {
	until := v.until
	if !l.terms.Renew {
		if expires := v.sent.Add(v.life); l.expires == nil || (v.extends && expires.After(*l.expires)) {
			l.expires = &expires
		}
		until = earlier(until, l.lastValid())
	}
	if l.state == acquiring || until.After(l.until) {
		shift := clock.Left(until, l.until)
		for i := range l.parts {
			for j := range l.parts[i].voters {
				l.parts[i].voters[j].past += shift
			}
		}
		l.until = until
	}
	reliance := l.reliance(l.terms.TTL)
	l.renewWhenLeft = reliance - l.client.Rules.Drift.Of(reliance) - reliance/3
	if l.expires != nil && !l.until.Before(l.lastValid()) {
		l.renewWhenLeft = noRenewal
	}
}
