package check

import (
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// AtMost allows n holders at a time.
func AtMost(n int) Invariant {
	if n == 1 {
		return ReadersOrWriter()
	}
	return admitting(func(others []history.Hold, newcomer history.Hold) (clashes [][]history.Hold, room int) {
		if len(others) < n {
			return nil, n
		}
		return [][]history.Hold{append(slices.Clone(others), newcomer)}, n
	})
}

// ReadersOrWriter allows any number of shared holders, or one that is not.
func ReadersOrWriter() Invariant {
	return admitting(func(others []history.Hold, newcomer history.Hold) (clashes [][]history.Hold, room int) {
		for _, other := range others {
			if !other.Shared || !newcomer.Shared {
				clashes = append(clashes, involving(other, newcomer)) // in pairs, as each needs its own excuse
			}
		}
		return clashes, 1
	})
}

// clashFinder returns the sets of holds that a newcomer makes too large, each with the newcomer
// last, and the size that is allowed.
type clashFinder func(others []history.Hold, newcomer history.Hold) (clashes [][]history.Hold, room int)

// admitting asks at each grant whether the holds that are valid may be held
// together, and the same of those whose contexts have not ended.
func admitting(find clashFinder) Invariant {
	return func(name string, holds []history.Hold) (found []Violation) {
		holds = seenValid(holds)
		sweep := func(rule Rule, what string, end func(history.Hold) history.Time) {
			var others []history.Hold
			for _, h := range holds {
				others = slices.DeleteFunc(others, func(old history.Hold) bool { return end(old) <= h.Granted })
				clashes, room := find(others, h)
				for _, clash := range clashes {
					excess := len(clash) - room
					found = append(found, Violation{
						Rule: rule, Name: name, Holds: clash, Excess: excess,
						Span: history.Span{From: h.Granted, To: max(h.Granted, nthEnd(clash, excess, end))},
						Text: fmt.Sprintf("%s got %q while %v %s", h.ID, name, ids(clash[:len(clash)-1]...), what),
					})
				}
				others = append(others, h)
			}
		}
		sweep(Overlap, "held it", history.Hold.ValidTo)
		sweep(NotTold, "had not been told", func(h history.Hold) history.Time { return h.Live })
		return found
	}
}

// nthEnd returns the time by which n of the holds had ended.
func nthEnd(holds []history.Hold, n int, end func(history.Hold) history.Time) history.Time {
	ends := make([]history.Time, len(holds))
	for i, h := range holds {
		ends[i] = end(h)
	}
	slices.Sort(ends)
	return ends[n-1]
}
