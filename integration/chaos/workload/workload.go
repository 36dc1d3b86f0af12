// Package workload is the table of what workers do, and of what each kind of
// lock must keep true meanwhile. The calls themselves are in the client programs.
package workload

import (
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
)

// The workloads' names. docs/chaos.md describes each.
const (
	Quick      = "quick"
	Wait       = "wait"
	Try        = "try"
	LateToken  = "late-token"
	Long       = "long" // faults that need a holder take its
	Slow       = "slow"
	DefaultTTL = "default-ttl"
	Shared     = "shared"
	Permits    = "permits"
	All        = "all"
	HandOver   = "hand-over"
	Leader     = "leader"
	MinHold    = "min-hold"
	Job        = "job"
	Pace       = "pace"
	// Guest is what a worker does on an order, on names of its own. It is not in the table.
	Guest = "guest"
)

// Plain is the workloads that need no more than an exclusive lock, so that redsync can run them too.
var Plain = []string{Quick, Wait, Try, Long, Slow, DefaultTTL}

// The terms that the client programs and the checks share.
const (
	TTL         = time.Second           // of most workloads
	Brief       = 90 * time.Millisecond // the longest hold of most
	PermitCount = 2
	LeastHold   = 200 * time.Millisecond
	JobPeriod   = 250 * time.Millisecond
	PaceEvery   = 20 * time.Millisecond
	PaceBurst   = 50
)

const (
	rest = 250 * time.Millisecond
	// expiryPrecision allows for Redis counting whole milliseconds.
	expiryPrecision = 2 * time.Millisecond
	// paceMemory is the life that docs/pacing.md gives to the limit's key.
	paceMemory = 2*time.Second + (PaceBurst+1)*PaceEvery
)

// Workload is one way to use the library. Every worker runs each in loops, on
// names that no other workload uses.
type Workload struct {
	Name string
	TTL  time.Duration
	// Work is the longest that a hold lasts. The shortest is a third of it.
	Work time.Duration
	// Rest is the longest that a caller waits between attempts.
	Rest time.Duration
	// Locks is how many names it has, and Callers how many goroutines of a worker use each.
	Locks, Callers int
	Invariants     []check.Invariant
}

type invariants = []check.Invariant

var oneHolder = check.AtMost(1)

// Table is every workload.
var Table = []Workload{
	{Quick, TTL, 15 * time.Millisecond, 100 * time.Millisecond, 3, 1, invariants{oneHolder}},
	{Wait, TTL, Brief, rest, 1, 2, invariants{oneHolder}},
	{Try, TTL, Brief, rest, 1, 1, invariants{oneHolder}},
	{LateToken, TTL, 4 * Brief, rest / 5, 2, 1, invariants{oneHolder}},
	{Long, TTL, 2 * TTL, rest, 1, 1, invariants{oneHolder}},
	{Slow, 3 * TTL, 4 * TTL, rest, 1, 1, invariants{oneHolder}},
	{DefaultTTL, 10 * TTL, Brief, rest, 1, 1, invariants{oneHolder}},
	{Shared, TTL, Brief, rest, 1, 1, invariants{check.ReadersOrWriter()}},
	{Permits, TTL, Brief, rest, 1, 1, invariants{check.AtMost(PermitCount)}},
	{All, TTL, Brief, rest, 1, 1, invariants{oneHolder}},
	{HandOver, TTL, Brief, rest, 1, 1, invariants{oneHolder, check.HandedOver()}},
	{Leader, TTL, Brief, rest, 1, 1, invariants{oneHolder}},
	{MinHold, TTL, Brief, rest, 1, 1, invariants{oneHolder, check.Spaced(LeastHold - expiryPrecision)}},
	{Job, TTL, Brief, rest, 1, 1, invariants{oneHolder, check.EachTickOnce()}},
	{Pace, paceMemory, 0, 2 * PaceEvery, 1, 1, invariants{check.Paced(PaceEvery, PaceBurst)}},
}

// Names returns the workload's names, in a run that has width times the usual number.
func (w Workload) Names(width int) (names []string) {
	for i := range w.Locks * width {
		names = append(names, fmt.Sprint(w.Name, "-", i))
	}
	return names
}

// Trio returns the three names of which a caller of All takes two.
func Trio(name string) []string { return []string{name + "a", name + "b", name + "c"} }

// EveryName returns the names of all locks and limits in the table.
func EveryName(width int) (names []string) {
	for _, w := range Table {
		for _, name := range w.Names(width) {
			if w.Name == All {
				names = append(names, Trio(name)...)
			} else {
				names = append(names, name)
			}
		}
	}
	return names
}

// Invariants returns those of each workload, by its name.
func Invariants() map[string][]check.Invariant {
	all := map[string][]check.Invariant{Guest: {oneHolder}}
	for _, w := range Table {
		all[w.Name] = w.Invariants
	}
	return all
}

// Within returns the workloads whose TTL and holds are both no longer than limit.
func Within(limit time.Duration) (names []string) {
	for _, w := range Table {
		if max(w.TTL, w.Work) <= limit {
			names = append(names, w.Name)
		}
	}
	return names
}
