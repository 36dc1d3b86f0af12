package pace

import "time"

// When a queue claims a stretch, and which one.

// claimer is the state of a queue's claims, of which one is open at a time.
type claimer struct {
	open     bool
	lastSeen lastSeen
	failures int       // in a row
	outage   error     // if the last one found no quorum
	inGrace  bool      // for a grace that every caller waits out
	pause    time.Time // no claim is made before it
	// passedOver counts the refusals since the last stretch, and holdBack follows from it.
	passedOver int
	holdBack   time.Duration
	// keepsUp is set while the last slot went to a caller that waits.
	keepsUp bool
}

// plan returns the claim to send now, or else the time to think again, if any. It does no I/O,
// and needs q.mu. clock tells the nodes' time.
func (q *queue) plan(now time.Time, clock func(key string) int64) (_ *claim, again time.Time) {
	c, limit := &q.claimer, q.id.limit
	// One claim is open at a time, so on a slow link each must cover the time that the next takes.
	turn := min(max(share, 2*q.pacer.claimTime()), maxShare)
	q.granted.batchSize.most = limit.slotsIn(turn)
	callers := int64(q.waiting.Len() + q.trying.Len())
	unserved := callers - q.granted.slots()
	// Claiming while the last stretch is in use keeps a round trip from leaving a gap.
	early := c.keepsUp && len(q.granted.stretches) > 0 && q.granted.batchSize.isSteady() && now.Sub(q.lastCall) < turn
	if c.open || q.dropped || (unserved <= 0 && !early) || q.granted.isBooked(now) {
		return nil, time.Time{}
	}
	if now.Before(c.pause) && (c.outage == nil || c.inGrace || q.trying.Len() == 0) {
		return nil, c.pause
	}
	prompt, reach := q.waiting.Len() == 0 && !early, time.Duration(0)
	if !prompt {
		reach = q.patience(now)
		if from := c.lastSeen.free.Add(-limit.interval - bookAhead + c.holdBack); now.Before(from) && c.lastSeen.free.After(now) {
			return nil, from
		}
		if c.lastSeen.free.Sub(now) > reach {
			return nil, time.Time{}
		}
	}
	c.open = true
	return q.newClaim(now, clock, unserved, turn, reach, prompt), time.Time{}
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
func (q *queue) newClaim(now time.Time, clock func(key string) int64, callers int64, turn, reach time.Duration, prompt bool) *claim {
	limit, expected := q.id.limit, q.granted.batchSize.size()
	call := stretchCall{
		key: q.key, slots: max(callers, expected), interval: limit.interval,
		span: limit.span(), reach: reach, share: max(turn-limit.interval, 0),
	}
	backlog := limit.span()
	if expected > callers {
		backlog -= limit.headStart()
	}
	// A single node has no other to agree with, so it picks the start itself. A rival's claim
	// then cannot make ours fail.
	if q.oneNode {
		call.backlog = backlog
		return &claim{call: call, prompt: prompt}
	}

	// All nodes must be asked for the same stretch, which must not have lapsed when it gets there.
	seen := &q.claimer.lastSeen
	lead := q.pacer.claimTime() << min(q.claimer.failures, 3)
	arrival := seen.clockAt(now, clock(q.key)) + lead.Microseconds()
	call.start = max(arrival-backlog.Microseconds(), 1)
	if !prompt || seen.free.Sub(now) <= q.moment() { // otherwise it asks whether an old refusal still stands
		call.start = max(call.start, seen.mark)
	}
	if q.claimer.failures >= maxRefusals/2 { // a rival keeps moving the mark, so go past its next stretch
		call.start = max(call.start, min(seen.mark+share.Microseconds(), arrival))
	}
	room := time.Duration(max(arrival-call.start, 0)) * time.Microsecond
	if !prompt {
		room += call.share
	}
	call.slots = min(call.slots, limit.slotsIn(room)+1)
	call.reach, call.share = limit.reach(), limit.reach()
	return &claim{call: call, prompt: prompt}
}
