// Package workload is the table of what workers do, and of what each kind of
// lock must keep true meanwhile.
package workload

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/redlock"
)

// TTL is that of every lock.
const TTL = time.Second

// Env is what a worker gives its workloads.
type Env struct {
	Locks    *redlock.Client
	Resource *resource.Client
}

// Lease is a lock that is held, such as a [redlock.Lock].
type Lease interface {
	Context() context.Context
	Until() time.Time
	Fence(context.Context) (int64, error)
	Unlock(context.Context) error
}

// Grant is a lease with what the history needs to know of it.
type Grant struct {
	Lease
	Names   []string
	Shared  bool   // others may hold it too, so it does not write
	Resumes string // the hold that handed it over
	Token   int64  // set if it came with the lease
	// Pass, if set, gives the lease up in place of Unlock.
	Pass func(holdID string) error
}

// Workload is one way to use the library. Every worker runs each in a loop, on
// names that no other workload uses.
type Workload struct {
	Name string
	// Acquire's error matches [redlock.ErrNotAcquired] unless something is amiss.
	Acquire func(context.Context, Env) (Grant, error)
	// Work is the longest that a hold lasts. The shortest is a third of it.
	Work       time.Duration
	Invariants []check.Invariant
}

// Invariants returns those of each workload, by its name.
func Invariants() map[string][]check.Invariant {
	all := map[string][]check.Invariant{}
	for _, w := range Table {
		all[w.Name] = w.Invariants
	}
	return all
}

// Names returns the names of the workloads whose holds last no longer than limit.
func Names(limit time.Duration) (names []string) {
	for _, w := range Table {
		if w.Work <= limit {
			names = append(names, w.Name)
		}
	}
	return names
}
