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

// Meets reports whether two periods have a moment in common.
func (s Span) Meets(other Span) bool { return s.From <= other.To && other.From <= s.To }

// Version is the library that a client runs.
type Version string

// The versions.
const (
	Today   Version = "today"
	Redsync Version = "redsync"
)

// Client is one worker process.
type Client struct {
	ID      string
	Worker  int // which links it uses; its successors have the same
	Version Version
	Nodes   []int // the independent masters that it lists, if the deployment has any
	Acks    int
}

// Hold is one hold of a lock, as its worker saw it. Each time is read on the side
// that makes the hold look shorter, so a slow worker cannot invent an overlap.
type Hold struct {
	ID       string
	Client   *Client
	Workload string
	Names    []string
	TTL      time.Duration
	Shared   bool   // a reader or a permit, which others may hold too
	Resumes  string // the hold that handed this one over
	// Admission marks an event that a rate limit let through. It ends as it is granted,
	// and its TTL is for how long the nodes must remember it.
	Admission bool

	Called     Time // before the call that acquired it
	Granted    Time // after that call
	Ready      Time // when it also had its token, if it takes one
	Until      Time // the latest end of validity that was promised while it was held
	Live       Time // its context had not ended at this time
	FirstUntil Time // the end of validity at the first look, even if that was past
	Ended      Time // before it was given up; zero if its worker died
	// Ahead is the furthest into the future that Until ever lay.
	Ahead time.Duration
	Lost  string // the cause, if it was lost

	Token int64 // zero if it got none
	Fence Span  // around the call that returned the token

	Tick     int64 // of a job's run
	Recorded bool  // the run succeeded, and the nodes confirmed its tick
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
	Hold  string
	Name  string
	Token int64
	At    Time
	// RefusedFor is the hold with a higher token, if one had written before.
	RefusedFor string
}

// Key is a key that was on a server after all work had stopped.
type Key struct {
	Server int
	Name   string
	Life   time.Duration // negative if it never expires
	// Idle is for how long no request can have written it.
	Idle time.Duration
}

// History is all that is known of a run.
type History struct {
	Seed       uint64
	Backend    string
	Deployment string
	Length     Time
	// Horizon is the longest that a holder may rely on a server.
	Horizon time.Duration
	// Lives has, by name, the longest life that anyone asked for its key.
	Lives   map[string]time.Duration
	Holds   []Hold  // in the order of their grants
	Writes  []Write // in the resource's order
	Demands []Demand
	Keys    []Key
	Upsets
}
