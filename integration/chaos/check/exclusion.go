package check

import (
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// AtMost allows n holders at a time.
func AtMost(n int) Invariant {
	return admitting(func(together []history.Hold) bool { return len(together) <= n })
}

// ReadersOrWriter allows any number of shared holders, or one that is not.
func ReadersOrWriter() Invariant {
	return admitting(func(together []history.Hold) bool {
		return len(together) == 1 || !slices.ContainsFunc(together, func(h history.Hold) bool { return !h.Shared })
	})
}

// admitting asks at each grant whether the holds that are valid may be held
// together, and the same of those whose contexts have not ended.
func admitting(allowed func(together []history.Hold) bool) Invariant {
	return func(name string, holds []history.Hold) (found []Violation) {
		sweep := func(rule Rule, what string, end func(history.Hold) history.Time) {
			var together []history.Hold
			for _, h := range holds {
				if h.ValidTo() <= h.Granted {
					continue // it ran out before its worker looked
				}
				together = slices.DeleteFunc(together, func(old history.Hold) bool { return end(old) <= h.Granted })
				if together = append(together, h); !allowed(together) {
					list := ids(together...)
					found = append(found, Violation{rule, h.Granted, list,
						fmt.Sprintf("%s got %q while %v %s", h.ID, name, list[:len(list)-1], what)})
				}
			}
		}
		sweep(Overlap, "held it", history.Hold.ValidTo)
		sweep(NotTold, "had not been told", func(h history.Hold) history.Time { return h.Live })
		return found
	}
}

// overdue finds contexts that outlived their validity. No fault excuses that.
func overdue(h *history.History) (found []Violation) {
	for _, hold := range h.Holds {
		if hold.Live > hold.Until {
			found = append(found, Violation{Overdue, hold.Until, ids(hold),
				fmt.Sprintf("the context of %s was live %v after its validity", hold.ID, hold.Live-hold.Until)})
		}
	}
	return found
}
