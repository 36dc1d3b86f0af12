package chaos_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos"
	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

func TestSummaryAddsSeedsUp(t *testing.T) {
	var s chaos.Summary
	for _, took := range []time.Duration{9, 1, 2} {
		s.Add(&history.History{
			Holds:   []history.Hold{{Workload: "wait", Client: &history.Client{Version: history.Today}, Ready: took * time.Second}},
			Upsets:  history.Upsets{Faults: []history.Fault{{Kind: "kill"}}},
			Demands: []history.Demand{{Span: history.Span{To: time.Minute}, Of: []string{"wait"}, Healed: true}},
		}, check.Verdict{
			Violations: []check.Violation{{Rule: check.Overlap}, {Rule: check.Overdue}},
			Excused:    map[check.Gap][]check.Violation{check.EarlyExpiry: {{Rule: check.Overlap}, {Rule: check.NotTold}}},
		})
	}
	for _, want := range []string{"3 (wait 3)", "3 (kill 3)", "6 (overdue 3, overlap 3)", "3 (early-expiry 3), and 3 other", "median 2s, worst 9s, of 3"} {
		require.Contains(t, s.String(), want)
	}
	require.True(t, s.Entered(check.EarlyExpiry))
	require.False(t, s.Entered(check.ForgottenTick))
}
