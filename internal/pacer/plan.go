package pacer

import (
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// When a queue claims a stretch, which one, and what it makes of the outcome.

const (
	// maxLooks is how often marks that may yet be withdrawn are looked at again.
	maxLooks = 4
	// maxRefusals bounds the rounds that a caller who does not wait spends on beating rivals.
	maxRefusals = 12
	// outagePause is about how often callers that wait ask nodes that gave no verdict.
	outagePause = 100 * time.Millisecond
)

// claimer is the state of a queue's claims, of which one is open at a time.
type claimer struct {
	open     bool
	outlook  outlook
	failures int       // in a row
	outage   error     // if the last one found no quorum
	pause    time.Time // no claim is made before it
	// passedOver counts the refusals since the last stretch, and holdBack follows from it.
	passedOver int
	holdBack   time.Duration
	// keepsUp is set while the last slot went to a caller that waits.
	keepsUp bool
}

// plan returns the claim to send now, or else the time to think again, if any. It needs q.mu.
func (q *queue) plan(now time.Time) (_ *claim, again time.Time) {
	c, limit := &q.claimer, q.id.limit
	callers := int64(q.waiting.Len() + q.trying.Len())
	unserved := callers - q.stock.slots()
	// Claiming while the last stretch is in use keeps a round trip from leaving a gap.
	early := c.keepsUp && len(q.stock.stretches) > 0 && q.stock.appetite.isSteady(limit) && now.Sub(q.lastCall) < share
	if c.open || q.dropped || (unserved <= 0 && !early) || q.stock.isBooked(now) {
		return nil, time.Time{}
	}
	if now.Before(c.pause) && (c.outage == nil || q.trying.Len() == 0) {
		return nil, c.pause
	}
	prompt, reach := q.waiting.Len() == 0 && !early, time.Duration(0)
	if !prompt {
		reach = q.patience(now)
		if from := c.outlook.free.Add(-limit.Interval - bookAhead + c.holdBack); now.Before(from) && c.outlook.free.After(now) {
			return nil, from
		}
		if c.outlook.free.Sub(now) > reach {
			return nil, time.Time{}
		}
	}
	c.open = true
	return q.newClaim(now, unserved, q.stock.appetite.size(limit), reach, prompt), time.Time{}
}

// patience is how far ahead a slot can still be of use to a caller that waits. It needs q.mu.
func (q *queue) patience(now time.Time) time.Duration {
	reach := q.id.limit.reach()
	if q.waiting.Len() == 0 {
		return reach
	}
	oldest, newest := first(&q.waiting), q.waiting.Back().Value.(*caller)
	if oldest.deadline.IsZero() || newest.deadline.IsZero() {
		return reach
	}
	return min(reach, max(oldest.deadline.Sub(now), newest.deadline.Sub(now), 0))
}

// newClaim is for the callers that are there, or for as many as are expected. It needs q.mu.
func (q *queue) newClaim(now time.Time, callers, expected int64, reach time.Duration, prompt bool) *claim {
	limit, nodes := q.id.limit, q.client.leases.Nodes
	call := scripts.Stretch{
		Key: q.key, Slots: max(callers, expected), Interval: limit.Interval,
		Span: limit.span(), Reach: reach, Share: max(share-limit.Interval, 0),
	}
	backlog := limit.span()
	if expected > callers {
		backlog -= limit.headStart()
	}
	if len(nodes.Nodes) == 1 { // it need agree with no other, so it can choose, and rivals cost no round
		call.Backlog = backlog
		return &claim{call: call, prompt: prompt}
	}

	// All nodes must be asked for the same stretch, which must not have lapsed when it gets there.
	o := &q.claimer.outlook
	lead := time.Duration(q.client.lead.Load()) << min(q.claimer.failures, 3)
	arrival := o.clockAt(now, nodes.Clock(q.key)) + lead.Microseconds()
	call.Start = max(arrival-backlog.Microseconds(), 1)
	if !prompt || o.free.Sub(now) <= q.moment() { // otherwise it asks whether an old refusal still stands
		call.Start = max(call.Start, o.mark)
	}
	if q.claimer.failures >= maxRefusals/2 { // a rival keeps moving the mark, so go past its next stretch
		call.Start = max(call.Start, min(o.mark+share.Microseconds(), arrival))
	}
	room := time.Duration(max(arrival-call.Start, 0)) * time.Microsecond
	if !prompt {
		room += call.Share
	}
	call.Slots = min(call.Slots, limit.slotsIn(room)+1)
	call.Reach, call.Share = limit.reach(), limit.reach()
	return &claim{call: call, prompt: prompt}
}

func (q *queue) send(c *claim) {
	nodes := q.client.leases.Nodes
	c.send(q.client.leases, q.id.limit, func(r *round.Round) {
		now, verdict := nodes.Now(), r.Worst().Verdict
		if verdict != quorum.Yes {
			c.withdraw(nodes)
		}
		if verdict != quorum.Unknown {
			q.client.observe(now.Sub(r.Sent))
		}
		q.mu.Lock()
		q.claimer.open, q.claimer.outage = false, nil
		switch verdict {
		case quorum.Yes:
			q.gain(c, r, now)
		case quorum.No:
			q.lose(r, now)
		default:
			q.fail(r, now)
		}
		q.stepAndUnlock(nodes.Now())
	})
}

// The methods below need q.mu.

func (q *queue) gain(won *claim, r *round.Round, now time.Time) {
	c, limit := &q.claimer, q.id.limit
	s, mark := won.won(r, limit, now, q.client.leases.Nodes.Timeout)
	q.stock.stretches = append(q.stock.stretches, s)
	c.failures = 0
	c.rank(0, limit)
	c.outlook = outlook{seen: now, mark: mark, free: s.due.Add(limit.times(s.slots)), clock: c.outlook.clockAt(now, 0)}
	// It has taken all that was due. Were it to come back at once for each new slot, the mark
	// would never stand still for long enough that a rival could name it.
	if rest := min(limit.span()/2, share); won.prompt && rest > limit.Interval && c.outlook.free.After(now) {
		c.outlook.free = now.Add(rest/2 + rand.N(rest/2+1))
	}
}

func (q *queue) lose(r *round.Round, now time.Time) {
	c := &q.claimer
	outlook, settled := refused(r, now)
	c.failures++
	c.outlook = outlook
	c.rank(c.passedOver+1, q.id.limit)
	if !settled && c.failures < maxLooks && outlook.free.Sub(now) > share {
		c.outlook.mark, c.outlook.free = 0, now
	}
	// The first refusal only brought news. After more, rivals must fall out of step.
	if took := max(now.Sub(r.Sent), 100*time.Microsecond); c.failures > 1 || !settled {
		c.pause = now.Add(rand.N(took << min(c.failures, 4)))
	}
	if c.failures >= maxRefusals {
		q.refuseTries(verdict{retryAfter: max(c.pause.Sub(now), outlook.free.Sub(now), q.id.limit.Interval), err: errs.ErrLimited})
	}
	if settled && outlook.free.After(now.Add(share)) {
		c.failures = 0
	}
}

func (q *queue) fail(r *round.Round, now time.Time) {
	c := &q.claimer
	c.failures, c.pause = 0, now.Add(outagePause/2+rand.N(outagePause))
	c.outage = r.Worst().Explain(errs.ErrNoQuorum)
	q.refuseTries(verdict{err: c.outage})
}

// rank delays a booking by less the more often the client was passed over. Otherwise the
// nearest client would win each slot as it came into reach.
func (c *claimer) rank(passedOver int, limit Limit) {
	window := (limit.Interval + bookAhead) / 2
	from, to := window/time.Duration(passedOver+2), window/time.Duration(passedOver+1)
	c.passedOver, c.holdBack = passedOver, from+rand.N(to-from+1)
}
