// Package schedule turns a seed into faults. It does no I/O and reads no clock.
package schedule

import (
	"math/rand/v2"
	"slices"
	"time"
)

// The size of a run.
const (
	Nodes    = 5
	Majority = Nodes/2 + 1
	Minority = Nodes - Majority
	Workers  = 4
)

// Kind is a kind of fault.
type Kind string

// The kinds of fault. docs/chaos.md describes each.
const (
	StopHolder      Kind = "stop-holder"
	KillHolder      Kind = "kill-holder"
	ScriptFlush     Kind = "script-flush"
	EarlyExpiry     Kind = "early-expiry"
	Partition       Kind = "partition"
	Delay           Kind = "delay"
	LostReplies     Kind = "lost-replies"
	Resets          Kind = "resets"
	Kill            Kind = "kill"
	Pause           Kind = "pause"
	RestartEmpty    Kind = "restart-empty"
	RestartSnapshot Kind = "restart-snapshot"
	RollingRestart  Kind = "rolling-restart"
	MajorityLoss    Kind = "majority-loss"
)

// A step has at most one fault of each group, in this order: the first group
// needs a holder and nodes that answer, which the others take away.
var groups = [][]Kind{
	{StopHolder, KillHolder, ScriptFlush, EarlyExpiry},
	{Partition, Delay, LostReplies, Resets},
	{Kill, Pause, RestartEmpty, RestartSnapshot, RollingRestart, MajorityLoss},
}

// mixedSteps is the number of steps over which a mixed round is dealt: one for
// each fault of the largest group.
const mixedSteps = 6

// Kinds returns every kind of fault.
func Kinds() []Kind { return slices.Concat(groups...) }

// Fault is one planned fault.
type Fault struct {
	Kind  Kind
	Nodes []int
	// Unreachable has, for a Partition, the nodes that each worker cannot reach.
	Unreachable [][]int
	// Latency is what a Delay adds in each direction.
	Latency time.Duration
	// Killed makes a MajorityLoss kill its nodes, which it otherwise pauses.
	Killed bool
}

// Step is faults that are injected in order, and then healed together.
type Step []Fault

// Round returns the nth round of a seed, which has every kind of fault once. They
// are mixed in even rounds, and come alone in odd ones.
func Round(seed uint64, n int) []Step {
	r := rand.New(rand.NewPCG(seed, uint64(n)))
	deal, size := groups, mixedSteps
	if n%2 == 1 {
		deal, size = [][]Kind{Kinds()}, len(Kinds())
	}
	steps := make([]Step, size)
	for _, group := range deal {
		for i, place := range r.Perm(size)[:len(group)] {
			steps[place] = append(steps[place], plan(r, group[i]))
		}
	}
	if n == 0 {
		// The slowest step goes last, so that a run which is cut short misses least.
		i := slices.IndexFunc(steps, func(s Step) bool { return s[len(s)-1].Kind == RollingRestart })
		steps[i], steps[size-1] = steps[size-1], steps[i]
	}
	return steps
}

func plan(r *rand.Rand, kind Kind) Fault {
	f, order := Fault{Kind: kind}, r.Perm(Nodes)
	between := func(least, most int) []int { return order[:least+r.IntN(most-least+1)] }
	switch kind {
	case StopHolder, KillHolder: // the victim is whoever holds at the time
	case Partition:
		for w := range Workers {
			f.Unreachable = append(f.Unreachable, []int{order[2*w%Nodes], order[(2*w+1)%Nodes]})
		}
	case Delay:
		f.Nodes, f.Latency = between(1, Nodes), time.Duration(5+r.IntN(36))*time.Millisecond
	case ScriptFlush, RollingRestart:
		f.Nodes = order
	case EarlyExpiry:
		f.Nodes = between(1, Nodes)
	case MajorityLoss:
		f.Nodes, f.Killed = between(Majority, Nodes), r.IntN(2) == 0
	case LostReplies, Resets, Kill, Pause, RestartEmpty, RestartSnapshot:
		f.Nodes = between(1, Minority)
	}
	return f
}

// LeavesMajority reports whether every worker can still use a majority of the
// nodes once all of the step's faults are injected.
func (s Step) LeavesMajority() bool {
	for w := range Workers {
		var out []int
		for _, f := range s {
			switch f.Kind {
			case Partition:
				out = append(out, f.Unreachable[w]...)
			case LostReplies, Resets, Kill, Pause, MajorityLoss:
				out = append(out, f.Nodes...)
			default:
			}
		}
		if slices.Sort(out); len(slices.Compact(out)) > Minority {
			return false
		}
	}
	return true
}
