package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const (
	// promptCall is the longest call whose moment of admission is known well enough to count it.
	promptCall = 50 * time.Millisecond
	// longestRoundTrip is the node time-out, which is the most that docs/pacing.md adds to a window.
	longestRoundTrip = 500 * time.Millisecond
)

// Paced requires that no window has more admissions than one for each interval, and a burst.
func Paced(interval time.Duration, burst int) Invariant {
	allowed := time.Duration(burst)*interval + longestRoundTrip + promptCall
	return func(name string, admissions []history.Hold) (found []Violation) {
		admissions = slices.DeleteFunc(slices.Clone(admissions), func(a history.Hold) bool { return a.Granted-a.Called > promptCall })
		var paidBy history.Time // when all so far would be over, at an even pace
		for i, a := range admissions {
			paidBy = max(paidBy, a.Granted) + interval
			if paidBy-a.Granted <= allowed {
				continue
			}
			remembered := slices.IndexFunc(admissions, func(old history.Hold) bool { return old.Until >= a.Granted })
			found = append(found, Violation{
				Rule: OverLimit, Span: instant(a.Granted), Name: name, Holds: involving(admissions[remembered : i+1]...),
				Text: fmt.Sprintf("%s was admitted to %q %v ahead of the pace", a.ID, name, paidBy-a.Granted),
			})
			paidBy = a.Granted // so that this excess is not held against later windows
		}
		return found
	}
}
