package pace

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
)

const (
	// share is how much of the future a client takes at a time. Clients that all want more
	// take turns, so each gets the same part of the rate.
	share = 20 * time.Millisecond
	// maxShare is what a share grows to on a slow link.
	maxShare = 500 * time.Millisecond
	// bookAhead is how far ahead callers that wait may book.
	bookAhead = time.Second
	// clockRoom lets a node whose clock is behind the others' accept such a booking.
	clockRoom = time.Second
)

// rate is a [Limit] that has been checked: one call in each interval, of which a burst can be saved up.
type rate struct {
	interval time.Duration
	burst    int64 // at least 1
}

// rate rounds the interval up, so that the rate is never above the limit's.
func (l Limit) rate() (rate, error) {
	switch {
	case l.Events < 1:
		return rate{}, fmt.Errorf("the limit has %d events, and must have at least 1", l.Events)
	case l.Per > 0 && l.Per < time.Microsecond:
		return rate{}, fmt.Errorf("the limit is per %v: is a unit such as time.Second missing?", l.Per)
	case l.Per <= 0:
		return rate{}, fmt.Errorf("the limit is per %v, and must be per a time such as time.Second", l.Per)
	case l.Burst < 0:
		return rate{}, fmt.Errorf("the burst is %d, and cannot be negative", l.Burst)
	}
	interval := (l.Per-1)/time.Duration(l.Events) + 1
	switch {
	case interval > core.MaxDuration:
		return rate{}, fmt.Errorf("the interval is %v, and must be at most a year", interval)
	case time.Duration(l.Burst) > core.MaxDuration/interval:
		return rate{}, fmt.Errorf("the burst is %d, and at one in %v that is more than a year's worth", l.Burst, interval)
	}
	return rate{interval, int64(max(l.Burst, 1))}, nil
}

// span is how long after its time a slot may be used.
func (r rate) span() time.Duration { return r.times(r.burst - 1) }

// reach is how far ahead of its clock a node grants a slot.
func (r rate) reach() time.Duration { return r.interval + bookAhead + clockRoom }

// slotsIn returns the number of whole intervals in d.
func (r rate) slotsIn(d time.Duration) int64 { return int64(d / r.interval) }

func (r rate) times(slots int64) time.Duration { return time.Duration(slots) * r.interval }
