package timeline

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

func TestAViolationIsDrawnAndLinked(t *testing.T) {
	h := &history.History{
		Seed: 42, Length: 3 * time.Second,
		Holds:  []history.Hold{{ID: "x", Client: &history.Client{}, Names: []string{"<a>"}, Granted: time.Second, Until: 2 * time.Second}},
		Upsets: history.Upsets{Faults: []history.Fault{{Kind: "pause"}}},
	}
	verdict := check.Verdict{Violations: []check.Violation{{Rule: check.Overlap, Span: history.Span{From: 2 * time.Second}, Holds: h.Holds}}}
	var page strings.Builder
	require.NoError(t, Write(&page, h, verdict, ""))
	for _, want := range []string{
		"Seed 42", "<b>pause</b>", "<b>&lt;a&gt; w0</b>", `href="#v0">overlap at 2.000s`,
		`id="v0" style="left: 400.0px"`, `class="guilty" style="left: 200.0px; width: 200.0px"`,
	} {
		require.Contains(t, page.String(), want)
	}
}
