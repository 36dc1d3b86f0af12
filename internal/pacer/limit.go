package pacer

import "time"

const (
	// share is how much of the future a client takes at a time. Clients that all want more
	// take turns, so each gets the same part of the rate.
	share = 20 * time.Millisecond
	// maxShare is what a share grows to on a slow link.
	maxShare = 500 * time.Millisecond
	// bookAhead is how far ahead callers that wait may book, beyond one interval.
	bookAhead = time.Second
	// clockRoom lets a node whose clock is behind the others' accept such a booking.
	clockRoom = time.Second
)

// Limit is one admission in each interval, of which a burst can be saved up.
type Limit struct {
	Interval time.Duration
	Burst    int64 // at least 1
}

// span is how long after its time a slot may be used.
func (l Limit) span() time.Duration { return l.times(l.Burst - 1) }

// reach is how far ahead of its clock a node grants a slot.
func (l Limit) reach() time.Duration { return l.Interval + bookAhead + clockRoom }

// memory is how long a node's grant can matter: until a slot right after it would have lapsed.
func (l Limit) memory() time.Duration { return l.reach() + l.Interval + l.span() }

// slotsIn returns the number of whole intervals in d.
func (l Limit) slotsIn(d time.Duration) int64 { return int64(d / l.Interval) }

func (l Limit) times(slots int64) time.Duration { return time.Duration(slots) * l.Interval }
