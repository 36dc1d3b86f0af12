// Package schedule turns a seed into faults. It does no I/O and reads no clock.
package schedule

import (
	"math/rand/v2"
	"slices"
	"time"
)

// Workers is how many run the workloads.
const Workers = 4

// Fault is one planned fault.
type Fault struct {
	Kind Kind
	// Servers is those that it strikes. For an ambush, it is all of them in a random order.
	Servers []int
	// Unreachable has, for a Partition, the servers that each worker cannot reach.
	Unreachable [][]int
	// Latency is what a Delay adds in each direction.
	Latency time.Duration
	// Killed makes a MajorityLoss kill its servers, which it otherwise pauses.
	Killed bool
	// Pick chooses among things that only the run knows, such as shards.
	Pick int
}

// Step is faults that are injected in order, and then healed together.
type Step []Fault

// Round returns the nth round of a seed, which has every kind of fault once. Those that are
// no ambushes are mixed in even rounds, and come alone in odd ones.
func (r Repertoire) Round(seed uint64, n int) []Step {
	random := rand.New(rand.NewPCG(seed, uint64(n)))
	deal := r.groups[:]
	if n%2 == 1 {
		deal = [][]Kind{slices.Concat(deal...)}
	}
	var steps []Step
	for _, group := range deal {
		steps = append(steps, make([]Step, max(0, len(group)-len(steps)))...)
	}
	for _, group := range deal {
		for i, place := range random.Perm(len(steps))[:len(group)] {
			steps[place] = append(steps[place], r.plan(random, group[i]))
		}
	}
	for _, kind := range r.ambushes {
		steps = append(steps, Step{r.plan(random, kind)})
	}
	random.Shuffle(len(steps), func(i, j int) { steps[i], steps[j] = steps[j], steps[i] })
	return steps
}

func (r Repertoire) plan(random *rand.Rand, kind Kind) Fault {
	order := random.Perm(r.Servers)
	f := Fault{Kind: kind, Servers: order, Pick: random.IntN(1 << 16)}
	between := func(least, most int) []int { return order[:least+random.IntN(most-least+1)] }
	switch kind {
	case Partition:
		for w := range Workers {
			f.Unreachable = append(f.Unreachable, []int{order[2*w%r.Servers], order[(2*w+1)%r.Servers]})
		}
	case Delay:
		f.Servers, f.Latency = between(1, r.Servers), time.Duration(5+random.IntN(36))*time.Millisecond
	case EarlyExpiry: // mostly where it does harm
		f.Servers = between(r.minority(), r.Servers)
	case MajorityLoss:
		f.Servers, f.Killed = between(r.minority()+1, r.Servers), random.IntN(2) == 0
	case LostRequests, LostReplies, Resets, Kill, Pause, RestartEmpty, RestartSnapshot:
		f.Servers = between(1, min(2, r.Servers))
	default:
	}
	return f
}

func (r Repertoire) minority() int { return (r.Servers - 1) / 2 }

// AllowsProgress reports whether every worker must still get locks once all of a step's
// faults are injected.
func (r Repertoire) AllowsProgress(s Step) bool {
	for w := range Workers {
		var out []int
		for _, f := range s {
			switch f.Kind {
			case Partition:
				out = append(out, f.Unreachable[w]...)
			case LostRequests, LostReplies, Resets, Kill, Pause, MajorityLoss:
				out = append(out, f.Servers...)
			default:
			}
		}
		// With replication, any of them may be the primary.
		if slices.Sort(out); len(slices.Compact(out)) > r.minority() || (r.replicated && len(out) > 0) {
			return false
		}
	}
	return true
}
