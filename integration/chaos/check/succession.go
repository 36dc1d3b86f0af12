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
		for _, h := range seenValid(holds) {
			if gap := h.Granted - last.Called; last.ID != "" && gap < d {
				found = append(found, Violation{
					Rule: ShortHold, Span: instant(h.Granted), Name: name, Holds: involving(last, h),
					Text: fmt.Sprintf("%s got %q only %v after %s asked for it", h.ID, name, gap, last.ID),
				})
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
		earlier := map[string]history.Hold{}
		var last history.Hold
		for _, h := range seenValid(holds) {
			if resumed, known := earlier[h.Resumes]; known && h.Resumes != last.ID {
				found = append(found, Violation{
					Rule: BadHandOver, Span: instant(h.Granted), Name: name, Holds: involving(resumed, last, h),
					Text: fmt.Sprintf("%s resumed %s, but %s had held %q since", h.ID, h.Resumes, last.ID, name),
				})
			}
			earlier[h.ID], last = h, h
		}
		return found
	}
}

// EachTickOnce requires that a job does not run for a tick whose success is on record.
func EachTickOnce() Invariant {
	return func(name string, holds []history.Hold) (found []Violation) {
		done := map[int64]history.Hold{}
		for _, h := range seenValid(holds) {
			// Runs that overlap are that rule's matter: neither could know of the other's success.
			if first, again := done[h.Tick]; again && first.Ended < h.Granted {
				found = append(found, Violation{
					Rule: RanTwice, Span: instant(h.Granted), Name: name, Holds: involving(first, h),
					Text: fmt.Sprintf("%s ran a tick of %q that %s had done", h.ID, name, first.ID),
				})
			}
			if h.Recorded {
				done[h.Tick] = h
			}
		}
		return found
	}
}
