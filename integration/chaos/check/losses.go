package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Starved explains a loss that came from no fault, but while its worker, the links or a server did not get to run.
const Starved = "starved machine"

// explainLosses requires a reason for each lock that was lost. A loss follows from what
// happened since the last renewal was sent, so only one validity before it is searched.
func explainLosses(h *history.History) (counts map[string]int, unexplained []Violation) {
	counts = map[string]int{}
	for _, hold := range h.Holds {
		if hold.Lost == "" {
			continue
		}
		at := max(hold.ValidTo(), hold.Granted)
		reason := reasonForLoss(&h.Upsets, hold, history.Span{From: at - reliance(h, hold), To: at})
		if reason != "" {
			counts[reason]++
			continue
		}
		unexplained = append(unexplained, Violation{
			Rule: UnexplainedLoss, Span: instant(at), Holds: involving(hold),
			Text: fmt.Sprintf("%s lost %v with no fault to blame: %s", hold.ID, hold.Names, hold.Lost),
		})
	}
	return counts, unexplained
}

// reasonForLoss names the latest fault that could have cost a hold its lock.
func reasonForLoss(u *history.Upsets, hold history.Hold, window history.Span) string {
	for _, f := range slices.Backward(u.Faults) {
		hit := f.Workers == nil || slices.Contains(f.Workers, hold.Client.Worker)
		hit = hit && !slices.Contains(f.Survivors, hold.Client.Worker)
		// Only this library keeps the shards of a Cluster apart.
		hit = hit && (f.Names.Has(hold.Names...) || hold.Client.Version != history.Today)
		if hit && !f.Harmless && f.Meets(window) {
			return f.Kind
		}
	}
	if starved(u, hold, window) {
		return Starved
	}
	return ""
}

// starved reports whether a hold's worker, or one server, was stalled for much of a period.
func starved(u *history.Upsets, hold history.Hold, period history.Span) bool {
	lost := map[history.Stall]time.Duration{} // by who stalled
	for _, s := range u.Stalls {
		if s.Meets(period) && ((s.Server && !isInjected(u, s)) || (!s.Server && s.Index == hold.Client.Worker)) {
			who := history.Stall{Server: s.Server, Index: s.Index}
			lost[who] += min(s.To, period.To) - max(s.From, period.From)
			if lost[who] >= (period.To-period.From)/5 {
				return true
			}
		}
	}
	return false
}

// isInjected keeps a fault of one shard from explaining, by its stall, a loss on another.
func isInjected(u *history.Upsets, s history.Stall) bool {
	return slices.ContainsFunc(u.Faults, func(f history.Fault) bool {
		return f.Names != nil && f.Meets(s.Span) && (f.Servers == nil || slices.Contains(f.Servers, s.Index))
	})
}
