package pacer

import "time"

// appetite is how many slots a client claims at a time, for callers that have yet to come.
// More would spare it rounds, but a slot that lapses is lost to every client. So it follows
// what was used. It doubles while none lapses, and after one has, starts again with small steps.
type appetite struct {
	slots int64
	most  int64 // the slots in a share
	// wariness is how often the next step is halved.
	wariness uint8
	// growsUntil is when one more slot would have lapsed, had the last stretch had it. A caller
	// that came by then would have used it.
	growsUntil time.Time
}

func (a *appetite) learn(ended *stretch) {
	if ended.lost > 0 {
		*a = appetite{slots: ended.used, most: a.most, wariness: 5}
	} else {
		a.slots, a.growsUntil = max(a.slots, ended.used), ended.lapses
	}
}

// notice is told when the next caller came.
func (a *appetite) notice(came time.Time, limit Limit) {
	if !a.growsUntil.IsZero() && came.Sub(a.growsUntil) <= limit.headStart() {
		a.slots = a.size() + max(a.slots>>a.wariness, 1)
		a.wariness = max(a.wariness, 1) - 1
	}
	a.growsUntil = time.Time{}
}

func (a *appetite) size() int64 { return max(1, min(a.slots, a.most)) }

// isSteady reports whether the callers use most of a share, so that the next is worth claiming early.
func (a *appetite) isSteady() bool { return a.size() > max(1, a.most/2) }

// headStart is the time that callers get to come for slots that were claimed before they did.
// It is taken off the span, as the oldest slots of an idle limit are about to lapse.
func (l Limit) headStart() time.Duration { return min(l.span()/2, time.Millisecond) }
