package check

import (
	"fmt"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// staleWrites finds writes that were accepted after one of a later holder. Who is
// later is judged by the clock, as the tokens are what is on trial.
func staleWrites(h *history.History) (found []Violation) {
	holds, latest := byID(h.Holds), map[string]history.Hold{}
	for _, w := range h.Writes {
		if !w.Accepted {
			continue
		}
		writer, other := holds[w.Hold], latest[w.Name]
		if writer.Fence.To < other.Fence.From {
			found = append(found, Violation{StaleWrite, w.At, ids(writer, other),
				fmt.Sprintf("%s wrote to %q after its successor %s", w.Hold, w.Name, other.ID)})
		} else if writer.Fence.From > other.Fence.From {
			latest[w.Name] = writer
		}
	}
	return found
}

// refusedWrites finds writes that were refused while their hold was valid.
func refusedWrites(h *history.History) (found []Violation) {
	holds := byID(h.Holds)
	for _, w := range h.Writes {
		if writer := holds[w.Hold]; !w.Accepted && w.At < writer.ValidTo() {
			found = append(found, Violation{RefusedWrite, w.At, ids(writer),
				fmt.Sprintf("%s held %q, yet its token %d was refused", w.Hold, w.Name, w.Token)})
		}
	}
	return found
}
