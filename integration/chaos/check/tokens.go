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
			found = append(found, Violation{TokenOrder, end, append(ids(part...), highest.ID),
				fmt.Sprintf("after token %d of %s on %q, %v got %v, which fit no rising order",
					highest.Token, highest.ID, name, ids(part...), tokens)})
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

func linearizable(floor int64, holds []history.Hold) bool {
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
