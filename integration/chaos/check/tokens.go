package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// tokensGrow requires that the calls to Fence on a name are linearizable as
// readings of a counter that rises with each.
func tokensGrow(name string, holds []history.Hold) (found []Violation) {
	holds = slices.DeleteFunc(slices.Clone(holds), func(h history.Hold) bool { return h.Token == 0 })
	slices.SortFunc(holds, func(a, b history.Hold) int { return cmp.Compare(a.Fence.From, b.Fence.From) })

	// Porcupine's memory grows with the square of a history's length. So it is cut
	// wherever no call is in flight, and only the highest token is carried over.
	var highest history.Hold
	for len(holds) > 0 {
		n, end := 1, holds[0].Fence.To
		for ; n < len(holds) && holds[n].Fence.From <= end; n++ {
			end = max(end, holds[n].Fence.To)
		}
		part := holds[:n]
		if !linearizable(highest.Token, part) {
			var tokens []int64
			for _, h := range part {
				tokens = append(tokens, h.Token)
			}
			involved := involving(part...)
			if highest.Token != 0 {
				involved = append(involved, highest)
			}
			found = append(found, Violation{
				Rule: TokenOrder, Span: instant(end), Name: name, Holds: involved,
				Text: fmt.Sprintf("after token %d of %s on %q, %v got %v, which fit no rising order",
					highest.Token, highest.ID, name, ids(part...), tokens),
			})
		}
		for _, h := range part {
			if h.Token > highest.Token {
				highest = h
			}
		}
		holds = holds[n:]
	}
	return found
}

// tokensFollowHolders requires that the later of two exclusive holders has the higher token, whenever
// each asked for it. The calls alone allow any order for leaders, whose tokens come with the lock.
func tokensFollowHolders(name string, holds []history.Hold) (found []Violation) {
	var highest history.Hold // of those that were granted so far
	for _, h := range seenValid(holds) {
		if h.Token == 0 || h.Shared {
			continue
		}
		// Holds that overlap were not surely granted in the order in which they were seen.
		isLater := highest.Granted < h.Called || highest.ValidTo() <= h.Granted
		if h.Token > highest.Token {
			highest = h
		} else if isLater {
			found = append(found, Violation{
				Rule: HolderOrder, Span: instant(h.Granted), Name: name, Holds: involving(highest, h),
				Text: fmt.Sprintf("%s got %q after %s, but its token is %d lower", h.ID, name, highest.ID, highest.Token-h.Token),
			})
		}
	}
	return found
}

func linearizable(floor int64, holds []history.Hold) bool {
	if len(holds) == 1 { // as it mostly is, and porcupine would start goroutines for it
		return holds[0].Token > floor
	}
	counter := porcupine.Model{
		Init: func() any { return floor },
		Step: func(last, _, token any) (bool, any) { return token.(int64) > last.(int64), token },
	}
	var calls []porcupine.Operation
	for _, h := range holds {
		calls = append(calls, porcupine.Operation{Call: int64(h.Fence.From), Return: int64(h.Fence.To), Output: h.Token})
	}
	return porcupine.CheckOperations(counter, calls)
}
