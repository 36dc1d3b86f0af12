// Package history is the record of a chaos run: who held what and when, what was
// written, and which faults were in force.
package history

import "time"

// Time is the time since a run began. Zero stands for "never".
type Time = time.Duration

// Clock is the moment at which a run began, in Unix nanoseconds. All processes of
// a run are on one host, so they read the same time from it.
type Clock int64

// NewClock returns a clock that starts now.
func NewClock() Clock { return Clock(time.Now().UnixNano()) }

// Now returns the current time of the run.
func (c Clock) Now() Time { return c.At(time.Now()) }

// At converts t to the time of the run.
func (c Clock) At(t time.Time) Time { return Time(t.UnixNano() - int64(c)) }

// Span is a period of a run.
type Span struct{ From, To Time }

// Hold is one hold of a lock, as its worker saw it. Each time is read on the side
// that makes the hold look shorter, so a slow worker cannot invent an overlap.
type Hold struct {
	ID       string
	Worker   int
	Workload string
	Names    []string
	Shared   bool   // a reader or a permit, which others may hold too
	Resumes  string // the hold that handed this one over

	Called  Time // before the call that acquired it
	Granted Time // after that call
	Until   Time // the latest end of validity that was promised while it was held
	Live    Time // its context had not ended at this time, nor a few timer turns later
	Ended   Time // before it was given up; zero if its worker died
	Lost    bool

	Token int64 // zero if it got none
	Fence Span  // around the call that returned the token
}

// ValidTo returns the time up to which the holder was entitled to the lock.
func (h Hold) ValidTo() Time {
	if h.Ended == 0 {
		return h.Until
	}
	return min(h.Ended, h.Until)
}

// Write is one write as the resource saw it.
type Write struct {
	Hold     string
	Name     string
	Token    int64
	At       Time
	Accepted bool
}

// Fault is one fault, from before it was injected until after it was healed.
type Fault struct {
	Span
	Kind   string
	Target string
	// BreaksAssumptions is set if two holders are possible until a TTL after it.
	BreaksAssumptions bool
}

// Demand is a period in which some workloads had to make progress.
type Demand struct {
	Span
	Workloads []string
	// Healed is set if it began as faults ended, and unset if they were in force.
	Healed bool
}

// Key is a key that was on a node after all work had stopped.
type Key struct {
	Node    int
	Name    string
	Life    time.Duration // negative if it never expires
	Settled bool          // it was seen more than a TTL after the work
}

// History is all that is known of a run.
type History struct {
	Seed    uint64
	Backend string
	TTL     time.Duration
	Length  Time
	Holds   []Hold  // in the order of their grants
	Writes  []Write // in the resource's order
	Faults  []Fault
	Demands []Demand
	Keys    []Key
}

// Met returns the time by which each of d's workloads had both acquired a lock
// and got its token within d, and the workloads that never did.
func (d Demand) Met(holds []Hold) (at Time, idle []string) {
	first := map[string]Time{}
	for _, h := range holds {
		if h.Token == 0 || h.Granted < d.From || h.Fence.To > d.To {
			continue
		}
		if known, ok := first[h.Workload]; !ok || h.Fence.To < known {
			first[h.Workload] = h.Fence.To
		}
	}
	for _, w := range d.Workloads {
		if first[w] == 0 {
			idle = append(idle, w)
		}
		at = max(at, first[w])
	}
	return at, idle
}
