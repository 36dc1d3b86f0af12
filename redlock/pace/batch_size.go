package pace

import "time"

// batchSize is how many slots a client claims at a time, for callers that have yet to come.
// More would spare it rounds, but a slot that lapses is lost to every client. So it follows
// what was used. Slow start, as in TCP: it doubles while none lapses, and after one has, starts
// again with small steps.
type batchSize struct {
	slots int64
	most  int64 // the slots in a share
	// growthShift is how often the next step is halved.
	growthShift uint8
	// growsUntil is when one more slot would have lapsed, had the last stretch had it. A caller
	// that came by then would have used it.
	growsUntil time.Time
}

func (b *batchSize) learn(ended *stretch) {
	if ended.lost > 0 {
		*b = batchSize{slots: ended.used, most: b.most, growthShift: 5}
	} else {
		b.slots, b.growsUntil = max(b.slots, ended.used), ended.lapses
	}
}

// notice is told when the next caller came.
func (b *batchSize) notice(came time.Time, limit rate) {
	if !b.growsUntil.IsZero() && came.Sub(b.growsUntil) <= limit.headStart() {
		b.slots = b.size() + max(b.slots>>b.growthShift, 1)
		b.growthShift = max(b.growthShift, 1) - 1
	}
	b.growsUntil = time.Time{}
}

func (b *batchSize) size() int64 { return max(1, min(b.slots, b.most)) }

// isSteady reports whether the callers use most of a share, so that the next is worth claiming early.
func (b *batchSize) isSteady() bool { return b.size() > max(1, b.most/2) }

// headStart is the time that callers get to come for slots that were claimed before they did.
// It is taken off the span, as the oldest slots of an idle limit are about to lapse.
func (r rate) headStart() time.Duration { return min(r.span()/2, time.Millisecond) }
