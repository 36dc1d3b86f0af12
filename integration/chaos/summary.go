package chaos

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Summary is the figures of one or more runs. Its zero value is ready.
type Summary struct {
	length         time.Duration
	holds          tally
	faults, losses tally
	// violations is by rule. overlaps is by the fault that came last, and gaps has the second holders that are excused.
	violations, overlaps, gaps tally
	otherExcused               int
	admissions                 int
	writes, refused            int
	recoveries                 []time.Duration
}

// Add counts a run in.
func (s *Summary) Add(h *history.History, verdict check.Verdict) {
	s.length += h.Length
	for _, hold := range h.Holds {
		if hold.Admission {
			s.admissions++
		} else {
			s.holds.add(hold.Workload, 1)
		}
	}
	s.writes += len(h.Writes)
	for _, w := range h.Writes {
		if w.RefusedFor != "" {
			s.refused++
		}
	}
	for _, f := range h.Faults {
		s.faults.add(f.Kind, 1)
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
	s.addVerdict(h, verdict)
}

func (s *Summary) addVerdict(h *history.History, verdict check.Verdict) {
	for reason, n := range verdict.Losses {
		s.losses.add(reason, n)
	}
	for _, v := range verdict.Violations {
		s.violations.add(string(v.Rule), 1)
		if v.Rule == check.Overlap {
			s.overlaps.add(latestFault(h, v.From), 1)
		}
	}
	for gap, excused := range verdict.Excused {
		for _, v := range excused {
			if v.Rule == check.Overlap {
				s.gaps.add(string(gap), 1)
			} else {
				s.otherExcused++
			}
		}
	}
}

func latestFault(h *history.History, at history.Time) string {
	latest := history.Fault{Kind: "none"}
	for _, f := range h.Faults {
		if !f.Harmless && latest.From <= f.From && f.From <= at {
			latest = f
		}
	}
	return latest.Kind
}

// Entered reports whether a gap has given a second holder.
func (s *Summary) Entered(gap check.Gap) bool { return s.gaps[string(gap)] > 0 }

func (s *Summary) String() string {
	recovery := "not measured"
	if times := slices.Sorted(slices.Values(s.recoveries)); len(times) > 0 {
		n := len(times)
		recovery = fmt.Sprintf("median %v, worst %v, of %d",
			((times[(n-1)/2] + times[n/2]) / 2).Round(time.Millisecond), times[n-1].Round(time.Millisecond), n)
	}
	var text strings.Builder
	for _, row := range [][2]string{
		{"length", s.length.Round(time.Second).String()},
		{"holds", s.holds.String()},
		{"admissions", fmt.Sprint(s.admissions)},
		{"writes", fmt.Sprintf("%d, of which %d refused as stale", s.writes, s.refused)},
		{"faults", s.faults.String()},
		{"lost holds", s.losses.String()},
		{"in known gaps", fmt.Sprintf("second holders %v, and %d other findings", s.gaps, s.otherExcused)},
		{"violations", s.violations.String()},
		{"overlaps after", s.overlaps.String()},
		{"time to recover", recovery},
	} {
		fmt.Fprintf(&text, "%-16s %s\n", row[0], row[1])
	}
	return text.String()
}

// tally counts things by name.
type tally map[string]int

func (t *tally) add(name string, n int) {
	if *t == nil {
		*t = tally{}
	}
	(*t)[name] += n
}

func (t tally) String() string {
	if len(t) == 0 {
		return "0"
	}
	var total int
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		total += t[name]
		parts = append(parts, fmt.Sprint(name, " ", t[name]))
	}
	return fmt.Sprintf("%d (%s)", total, strings.Join(parts, ", "))
}
