package check

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const (
	// clockNoise allows for the wall clock, by which the history goes, being slewed.
	clockNoise = time.Millisecond
	// unseenDelay is more than a worker can be held up without a stall being recorded.
	unseenDelay = 400 * time.Millisecond
)

// promises finds holders that were promised more than they may rely on, were given a lock that
// had already run out, or were not told when their validity ended.
func promises(h *history.History) (found []Violation) {
	for _, hold := range h.Holds {
		if hold.Live > hold.Until {
			found = append(found, Violation{
				Rule: Overdue, Span: history.Span{From: hold.Until, To: hold.Live}, Holds: involving(hold),
				Text: fmt.Sprintf("the context of %s was live %v after its validity", hold.ID, hold.Live-hold.Until),
			})
		}
		late := history.Span{From: hold.FirstUntil, To: hold.Granted}
		if late.From != 0 && late.To-late.From > unseenDelay && !starved(&h.Upsets, hold, late) {
			found = append(found, Violation{
				Rule: LateGrant, Span: late, Holds: involving(hold),
				Text: fmt.Sprintf("%s was granted %v after its validity", hold.ID, late.To-late.From),
			})
		}
		if most := longestPromise(h, hold); hold.Ahead > most+clockNoise {
			found = append(found, Violation{
				Rule: Overpromise, Span: instant(hold.Granted), Holds: involving(hold),
				Text: fmt.Sprintf("%s was promised %v, and may rely on only %v", hold.ID, hold.Ahead, most),
			})
		}
	}
	return found
}

// reliance is for how long a hold may rely on a server's yes. redsync has no horizon.
func reliance(h *history.History, hold history.Hold) time.Duration {
	if hold.Client.Version == history.Redsync {
		return hold.TTL
	}
	return min(hold.TTL, h.Horizon)
}

// longestPromise is that, less the margin for drift that the hold's library says it leaves.
func longestPromise(h *history.History, hold history.Hold) time.Duration {
	most := reliance(h, hold) * 99 / 100
	if hold.Client.Version == history.Redsync {
		return most
	}
	return most - 2*time.Millisecond
}
