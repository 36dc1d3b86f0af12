package check

import (
	"fmt"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// writes finds those that were refused while their hold was valid, and those that were accepted
// after one of a later holder. Who is later is judged by the clock, as the tokens are on trial.
func writes(h *history.History) (found []Violation) {
	holds, latest := make(map[string]*history.Hold, len(h.Holds)), map[string]*history.Hold{}
	for i := range h.Holds {
		holds[h.Holds[i].ID] = &h.Holds[i]
	}
	for _, w := range h.Writes {
		writer, other := holds[w.Hold], latest[w.Name]
		switch {
		case w.RefusedFor != "" && w.At < writer.ValidTo():
			found = append(found, Violation{
				Rule: RefusedWrite, Span: instant(w.At), Name: w.Name, Holds: involving(*writer, *holds[w.RefusedFor]),
				Text: fmt.Sprintf("%s held %q, yet its write was refused for that of %s", w.Hold, w.Name, w.RefusedFor),
			})
		case w.RefusedFor != "":
		case other != nil && writer.Fence.To < other.Fence.From:
			found = append(found, Violation{
				Rule: StaleWrite, Span: instant(w.At), Name: w.Name, Holds: involving(*writer, *other),
				Text: fmt.Sprintf("%s wrote to %q after its successor %s", w.Hold, w.Name, other.ID),
			})
		case other == nil || writer.Fence.From > other.Fence.From:
			latest[w.Name] = writer
		}
	}
	return found
}
