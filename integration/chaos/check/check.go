// Package check judges a history. It does no I/O and reads no clock.
package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Rule names a promise that can be broken.
type Rule string

// The rules. docs/chaos.md states each.
const (
	Overlap      Rule = "overlap"
	NotTold      Rule = "not-told"
	Overdue      Rule = "overdue"
	TokenOrder   Rule = "token-order"
	StaleWrite   Rule = "stale-write"
	RefusedWrite Rule = "refused-write"
	Stalled      Rule = "stalled"
	NoRecovery   Rule = "no-recovery"
	Leftover     Rule = "leftover"
	ShortHold    Rule = "short-hold"
	BadHandOver  Rule = "hand-over"
)

// Violation is one breach of a rule.
type Violation struct {
	Rule  Rule
	At    history.Time
	Holds []string // the IDs of those involved
	Text  string
}

func (v Violation) String() string {
	return fmt.Sprintf("%s at %.3fs: %s", v.Rule, v.At.Seconds(), v.Text)
}

// Invariant is what one kind of lock promises under the documented assumptions.
// It is given the holds of one name, in the order of their grants.
type Invariant func(name string, holds []history.Hold) []Violation

// Verdict is the outcome of all checks.
type Verdict struct {
	Violations []Violation
	// Excused would be violations, had a fault not just broken the assumptions.
	Excused []Violation
}

// History checks the rules that all locks share, and each workload's invariants.
func History(h *history.History, invariants map[string][]Invariant) Verdict {
	always := slices.Concat(overdue(h), staleWrites(h), progress(h), leftovers(h))
	assuming := refusedWrites(h)
	for name, holds := range byName(h.Holds) {
		always = append(always, tokensGrow(name, holds)...)
		for _, invariant := range invariants[holds[0].Workload] {
			assuming = append(assuming, invariant(name, holds)...)
		}
	}

	verdict := Verdict{Violations: always}
	for _, v := range assuming {
		if excused(h, v.At) {
			verdict.Excused = append(verdict.Excused, v)
		} else {
			verdict.Violations = append(verdict.Violations, v)
		}
	}
	slices.SortFunc(verdict.Violations, func(a, b Violation) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(a.Rule, b.Rule))
	})
	return verdict
}

// excused reports whether a hold whose keys a fault took could be valid at t.
func excused(h *history.History, t history.Time) bool {
	return slices.ContainsFunc(h.Faults, func(f history.Fault) bool {
		return f.BreaksAssumptions && f.From <= t && t <= f.To+h.TTL
	})
}

func byName(holds []history.Hold) map[string][]history.Hold {
	named := map[string][]history.Hold{}
	for _, h := range holds {
		for _, name := range h.Names {
			named[name] = append(named[name], h)
		}
	}
	return named
}

func byID(holds []history.Hold) map[string]history.Hold {
	index := make(map[string]history.Hold, len(holds))
	for _, h := range holds {
		index[h.ID] = h
	}
	return index
}

func ids(holds ...history.Hold) []string {
	var list []string
	for _, h := range holds {
		list = append(list, h.ID)
	}
	return list
}
