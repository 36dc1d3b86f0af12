package pace

import (
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// What a queue makes of a claim that is won, refused or unanswered.

const (
	// maxRereads is how often marks that may yet be withdrawn are read again.
	maxRereads = 4
	// maxRefusals bounds the rounds that a caller who does not wait spends on beating rivals.
	maxRefusals = 12
	// outagePause is about how often callers that wait ask nodes that gave no verdict.
	outagePause = 100 * time.Millisecond
)

var (
	errClocks = fmt.Errorf("%w: the nodes' clocks are too far apart to agree on a slot", errs.ErrNoQuorum)
	errForgot = fmt.Errorf("%w: a node that has restarted or failed over may have forgotten a part of the limit's use", errs.ErrNoQuorum)
)

func (q *queue) send(c *claim) {
	nodes := q.engine.Nodes()
	c.send(q.engine, q.id.limit, &q.need, func(r *round.Round) {
		now, verdict := nodes.Now(), r.Worst().Verdict
		if verdict != quorum.Yes {
			c.withdraw(nodes)
		}
		if verdict != quorum.Unknown {
			q.pacer.observe(now.Sub(r.Sent))
		}
		q.mu.Lock()
		q.claimer.open, q.claimer.outage, q.claimer.inGrace = false, nil, false
		switch verdict {
		case quorum.Yes:
			q.gain(c, r, now)
			q.refusePassedOver(r, now)
		case quorum.No:
			q.lose(c, r, now)
		default:
			q.failOrWait(r, now)
		}
		q.stepAndUnlock(nodes.Now())
	})
}

// The methods below need q.mu.

func (q *queue) gain(won *claim, r *round.Round, now time.Time) {
	c, limit := &q.claimer, q.id.limit
	s, mark := won.won(r, limit, now, q.engine.Nodes().Timeout)
	q.granted.stretches = append(q.granted.stretches, s)
	c.failures = 0
	c.rank(0, limit)
	c.lastSeen = lastSeen{at: now, mark: mark, free: s.due.Add(limit.times(s.slots)), clock: c.lastSeen.clockAt(now, 0)}
	// A client that has taken all due slots pauses before it claims again. Otherwise it would move
	// the mark in every round, and each claim of a rival would start too early and be refused.
	if gap := min(limit.span()/2, share); won.prompt && gap > limit.interval && c.lastSeen.free.After(now) {
		c.lastSeen.free = now.Add(gap/2 + rand.N(gap/2+1))
	}
}

func (q *queue) lose(lost *claim, r *round.Round, now time.Time) {
	c := &q.claimer
	if c.failures >= maxRefusals-2 && lost.wasBeyondAClock(r) {
		q.fail(r.Worst().Explain(errClocks), now)
		return
	}
	seen, settled := refused(r, now)
	c.failures++
	c.lastSeen = seen
	c.rank(c.passedOver+1, q.id.limit)
	if !settled && c.failures < maxRereads && seen.free.Sub(now) > share {
		c.lastSeen.mark, c.lastSeen.free = 0, now
	}
	// The first refusal only brought news. After more, rivals must fall out of step.
	if took := max(now.Sub(r.Sent), 100*time.Microsecond); c.failures > 1 || !settled {
		c.pause = now.Add(rand.N(took << min(c.failures, 4)))
	}
	if c.failures >= maxRefusals {
		q.refuseTries(verdict{retryAfter: max(c.pause.Sub(now), seen.free.Sub(now), q.id.limit.interval), err: ErrLimited})
	}
	if settled && seen.free.After(now.Add(share)) {
		c.failures = 0
	}
}

// failOrWait acts on a claim that had no quorum. Even a caller that does not wait sits out a grace
// that the client found on connecting, as TryLock does. None waits for servers that cannot be dated.
func (q *queue) failOrWait(r *round.Round, now time.Time) {
	p, reason := r.Worst(), errs.ErrNoQuorum
	if quorum.Count(p.Ballots).Grant() == quorum.Yes {
		reason = errForgot
	}
	outage := p.Explain(reason)
	if end := r.FoundGrace(); !end.IsZero() {
		c := &q.claimer
		c.outage, c.inGrace, c.pause = outage, true, now.Add(min(max(end.Sub(now), 0)+time.Millisecond, 5*outagePause))
		return
	}
	q.fail(outage, now)
	for p.Undated() && q.waiting.Len() > 0 {
		first(&q.waiting).decide(verdict{err: outage})
	}
}

func (q *queue) fail(outage error, now time.Time) {
	c := &q.claimer
	c.failures, c.pause = 0, now.Add(outagePause/2+rand.N(outagePause))
	c.outage = outage
	q.refuseTries(verdict{err: c.outage})
}

// rank delays a booking by less the more often the client was passed over. Otherwise the
// nearest client would win each slot as it came into reach.
func (c *claimer) rank(passedOver int, limit rate) {
	window := (limit.interval + bookAhead) / 2
	from, to := window/time.Duration(passedOver+2), window/time.Duration(passedOver+1)
	c.passedOver, c.holdBack = passedOver, from+rand.N(to-from+1)
}

// refusePassedOver answers the tries whose slots went to callers that wait. Otherwise a steady
// stream of those would keep them waiting too. It needs q.mu.
func (q *queue) refusePassedOver(r *round.Round, now time.Time) {
	q.serve(&q.waiting, now)
	for q.waiting.Len() > 0 && q.trying.Len() > 0 && !first(&q.trying).came.After(r.Sent) {
		first(&q.trying).decide(verdict{retryAfter: max(now.Sub(r.Sent), q.id.limit.interval), err: ErrLimited})
	}
}
