package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
)

// Summary is the figures of one or more runs. Its zero value is ready.
type Summary struct {
	seeds               []uint64
	length              time.Duration
	holds, faults       map[string]int
	lost                int
	writes, refused     int
	violations, excused int
	recoveries          []time.Duration
}

// Add counts a run in.
func (s *Summary) Add(h *history.History, verdict check.Verdict) {
	if s.holds == nil {
		s.holds, s.faults = map[string]int{}, map[string]int{}
	}
	s.seeds = append(s.seeds, h.Seed)
	s.length += h.Length
	s.violations += len(verdict.Violations)
	s.excused += len(verdict.Excused)
	s.writes += len(h.Writes)
	for _, hold := range h.Holds {
		if s.holds[hold.Workload]++; hold.Lost {
			s.lost++
		}
	}
	for _, w := range h.Writes {
		if !w.Accepted {
			s.refused++
		}
	}
	for _, f := range h.Faults {
		s.faults[f.Kind]++
	}
	for _, d := range h.Demands {
		if !d.Healed {
			continue
		}
		at, idle := d.Met(h.Holds)
		if len(idle) > 0 {
			at = d.To
		}
		s.recoveries = append(s.recoveries, at-d.From)
	}
}

func (s *Summary) String() string {
	recovery := "not measured"
	if times := slices.Sorted(slices.Values(s.recoveries)); len(times) > 0 {
		n := len(times)
		recovery = fmt.Sprintf("median %v, worst %v, of %d",
			((times[(n-1)/2] + times[n/2]) / 2).Round(time.Millisecond), times[n-1].Round(time.Millisecond), n)
	}
	text := fmt.Sprintf(`seeds            %v, for %v
holds            %s
lost holds       %d
writes           %d, of which %d refused as stale
faults           %s
violations       %d, and %d excused by early expiry
time to recover  %s
`, s.seeds, s.length.Round(time.Second), tally(s.holds), s.lost, s.writes, s.refused, tally(s.faults), s.violations, s.excused, recovery)
	if missed := slices.DeleteFunc(schedule.Kinds(), func(k schedule.Kind) bool { return s.faults[string(k)] > 0 }); len(missed) > 0 {
		text += fmt.Sprintln("not reached     ", missed)
	}
	return text
}

func tally(counts map[string]int) string {
	var total int
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		total += counts[name]
		parts = append(parts, fmt.Sprint(name, " ", counts[name]))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(parts, ", "))
}
