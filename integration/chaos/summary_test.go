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
			Holds:   []history.Hold{{Workload: "wait", Token: 1, Fence: history.Span{To: took * time.Second}}},
			Faults:  []history.Fault{{Kind: "kill"}},
			Demands: []history.Demand{{Span: history.Span{To: time.Minute}, Workloads: []string{"wait"}, Healed: true}},
		}, check.Verdict{Violations: make([]check.Violation, 2)})
	}
	for _, want := range []string{"3 (wait 3)", "3 (kill 3)", "violations       6,", "median 2s, worst 9s, of 3"} {
		require.Contains(t, s.String(), want)
	}
}
