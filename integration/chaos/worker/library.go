package worker

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/resource"
)

// Library is a lock client under test.
type Library struct {
	// Workloads has a way to acquire for each workload that the library can run.
	Workloads map[string]Acquire
	// ForceRelease takes a lock from its holder.
	ForceRelease func(ctx context.Context, name string) error
	Close        func() error
}

// Opener connects a library. It returns when the client has met the servers that it can reach.
type Opener func(Config, *resource.Client) (Library, error)

// Call is one call for a lock.
type Call struct {
	Name string
	TTL  time.Duration
	// These are as in a guest's order.
	Once, Shared, Unrenewed bool
}

// Acquire returns nil and no error if the library says, in a way that it documents, that it has no lock.
type Acquire func(context.Context, Call) (*Grant, error)

// Grant is a lock that is held, with what the history needs to know of it.
type Grant struct {
	// Context is nil for an admission by a rate limit, which has nothing else either.
	Context context.Context
	Until   func() time.Time
	// Fence is nil if the library has no tokens.
	Fence func(context.Context) (int64, error)
	// Release gives the lock up. Its error is nil unless something is amiss.
	Release func(holdID string) (recorded bool, err error)

	Names   []string
	Shared  bool   // others may hold it too, so it does not write
	Resumes string // the hold that handed it over
	Token   int64  // set if it came with the lock
	Tick    int64  // of a job's run
}
