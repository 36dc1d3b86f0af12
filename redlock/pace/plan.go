package pace

import "time"

// When a queue claims a stretch, and how large a one.

// claimer is the state of a queue's claims, of which one is open at a time.
type claimer struct {
	open     bool
	lastSeen lastSeen
	failures int       // in a row
	outage   error     // if the last one found no quorum
	inGrace  bool      // for a grace that every caller waits out
	pause    time.Time // no claim is made before it
	// passedOver counts the bookings that were refused since the last stretch, and holdBack follows from it.
	passedOver int
	holdBack   time.Duration
	// keepsUp is set while the last slot went to a caller that waits.
	keepsUp bool
}

// lastSeen is what the last round told of a limit. It only guides the next claim.
type lastSeen struct {
	at time.Time
	// free is when the first free slot is due. It is in the past if some are saved up.
	free time.Time
	// mayOpen is set if a rival may yet give an earlier one back.
	mayOpen bool
}

// plan returns what to claim now, or else the time to think again, if any. It does no I/O, and needs q.mu.
func (q *queue) plan(now time.Time) (_ *demand, again time.Time) {
	c, limit, cost := &q.claimer, q.id.limit, q.nextCost()
	// One claim is open at a time, so on a slow link each must cover the time that the next takes.
	turn := min(max(share, 2*q.pacer.claimTime()), maxShare)
	q.granted.batchSize.most = limit.slotsIn(turn)
	unserved, inStock := q.wanted-q.granted.slots(), len(q.granted.stretches) > 0
	// Claiming while the last stretch is in use keeps a round trip from leaving a gap.
	early := c.keepsUp && inStock && q.granted.batchSize.isSteady() && now.Sub(q.lastCall) < turn
	if c.open || q.dropped || (unserved <= 0 && !early) || q.granted.isBooked(now) || (inStock && cost > 1) {
		return nil, time.Time{}
	}
	if now.Before(c.pause) && (c.outage == nil || c.inGrace || q.trying.Len() == 0) {
		return nil, c.pause
	}
	expected := q.granted.batchSize.size()
	d := &demand{least: cost, most: max(cost, unserved, expected), backlog: limit.span()}
	if expected > unserved && cost == 1 {
		d.backlog -= limit.headStart()
	}
	if q.waiting.Len() == 0 && !early {
		return d, time.Time{}
	}
	d.ahead, d.share = q.patience(now, cost), max(turn-limit.interval, 0)
	seen := c.lastSeen
	if recheck := seen.at.Add(keepIdle); seen.mayOpen && !now.Before(recheck) {
		return d, time.Time{}
	}
	// The queue's timer has it think again within keepIdle in any case.
	if from := seen.free.Add(c.holdBack - bookAhead); now.Before(from) {
		return nil, from
	}
	if seen.free.Add(limit.times(cost-1)).Sub(now) > d.ahead {
		return nil, time.Time{}
	}
	return d, time.Time{}
}

// patience is how far ahead a caller's last slot can be, and still be of use. It needs q.mu.
func (q *queue) patience(now time.Time, cost int64) time.Duration {
	ahead := bookAhead + q.id.limit.times(cost-1)
	if q.waiting.Len() == 0 {
		return ahead
	}
	oldest, newest := first(&q.waiting), q.waiting.Back().Value.(*caller)
	if oldest.deadline.IsZero() || newest.deadline.IsZero() {
		return ahead
	}
	return min(ahead, max(oldest.deadline.Sub(now), newest.deadline.Sub(now), 0))
}
