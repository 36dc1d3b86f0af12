package check

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Spaced requires that nobody gets a name within d of the start of the call
// that last got it.
func Spaced(d time.Duration) Invariant {
	return func(name string, holds []history.Hold) (found []Violation) {
		var last history.Hold
		for _, h := range holds {
			if h.ValidTo() <= h.Granted {
				continue // its place in the order is unknown
			}
			if gap := h.Granted - last.Called; last.ID != "" && gap < d {
				found = append(found, Violation{ShortHold, h.Granted, ids(last, h),
					fmt.Sprintf("%s got %q only %v after %s asked for it", h.ID, name, gap, last.ID)})
			}
			last = h
		}
		return found
	}
}

// HandedOver requires that a hold which resumes another comes right after it. So
// no stranger gets in between, and no handle is resumed twice.
func HandedOver() Invariant {
	return func(name string, holds []history.Hold) (found []Violation) {
		var last history.Hold
		for _, h := range holds {
			if h.ValidTo() <= h.Granted {
				continue // its place in the order is unknown
			}
			if h.Resumes != "" && h.Resumes != last.ID {
				found = append(found, Violation{BadHandOver, h.Granted, ids(last, h),
					fmt.Sprintf("%s resumed %s, but %s had held %q since", h.ID, h.Resumes, last.ID, name)})
			}
			last = h
		}
		return found
	}
}
