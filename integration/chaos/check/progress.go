package check

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

func progress(h *history.History) (found []Violation) {
	for _, d := range h.Demands {
		if _, idle := d.Met(h.Holds); len(idle) > 0 {
			rule, when := Stalled, "with a majority in reach"
			if d.Healed {
				rule, when = NoRecovery, "with no fault in force"
			}
			found = append(found, Violation{Rule: rule, Span: d.Span,
				Text: fmt.Sprintf("%v got no lock with a token in %v %s", idle, (d.To - d.From).Round(time.Millisecond), when)})
		}
	}
	return found
}
