package wait

import (
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

const (
	firstReservation  = 250 * time.Millisecond
	reservationGrowth = 4
)

// reserving decides whether a waiter for several names reserves those that are free while
// it waits for the rest.
//
// If it never did, others could take the names in turn and starve it. If it always did, it
// would deadlock with a holder of one name that goes on to lock another. So it reserves
// only after a missed chance: each name that it waited for has come free, but by then it
// had let another go. Each miss makes the next reservation longer, until one is long enough.
// A holder that keeps its name causes no miss, and so is not kept from the others.
type reserving struct {
	period  time.Duration // of the latest reservation
	until   time.Time     // when that ends
	awaited uint64        // the names that have not come free since it ended; a bit for each
}

// decide is called after each attempt that failed.
func (s *reserving) decide(r *round.Round) (reserve bool) {
	var blocked uint64
	for i := range r.Parts {
		if r.Parts[i].Verdict != quorum.Yes {
			blocked |= 1 << i
		}
	}
	now := time.Now()
	switch {
	case blocked == 0: // it failed only by being late
		return true
	case now.Before(s.until):
		return true
	case s.awaited == 0:
		s.awaited = blocked
		return false
	}
	s.awaited &= blocked
	if s.awaited != 0 {
		return false
	}
	s.period = max(reservationGrowth*s.period, firstReservation)
	s.until = now.Add(s.period)
	return true
}
