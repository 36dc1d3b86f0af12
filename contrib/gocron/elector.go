package redlockgocron

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/go-co-op/gocron/v2"

	"github.com/goredlock/go-redlock/redlock"
)

// Elector is a [gocron.Elector] whose leader is the holder of an exclusive lock. The
// first scheduler to have a job due takes the lock, and keeps it until Close or a
// loss. It is safe for concurrent use.
//
// gocron asks only before a run. So a long job needs [gocron.WithSingletonMode] to
// keep it from overlapping itself, and a new leader whose clock is behind can repeat
// the old one's last run.
type Elector struct {
	client *redlock.Client
	name   string
	opts   []redlock.LockOption

	turn   chan struct{} // full while a call may change the fields below
	closed bool
	lock   atomic.Pointer[redlock.Lock]
}

var _ gocron.Elector = (*Elector)(nil)

// NewElector returns an Elector that campaigns for name. It sends nothing, so a bad
// name or option shows only in the error of [Elector.IsLeader].
//
// The lock is exclusive whatever the client's defaults are. If opts ask for a shared
// lock or permits, the Elector never leads, and that error matches [redlock.ErrInvalid].
func NewElector(c *redlock.Client, name string, opts ...redlock.LockOption) *Elector {
	return &Elector{client: c, name: name, opts: exclusiveByDefault(opts), turn: make(chan struct{}, 1)}
}

// IsLeader implements [gocron.Elector]. The leader answers without I/O, and any other
// tries to take over, without waiting. gocron drops the error.
func (e *Elector) IsLeader(ctx context.Context) error {
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, e.name, ctx.Err())
	}
	if e.closed {
		return fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, e.name, redlock.ErrClosed)
	}
	if old := e.lock.Load(); old != nil {
		if old.Context().Err() == nil {
			return nil
		}
		_ = old.Unlock(ctx) // it is lost, but what is left of it would be in the way
	}
	if admitsSeveral(e.client, e.opts) {
		return fmt.Errorf("%w: %w: a leader's lock cannot be shared or have permits", redlock.ErrNotAcquired, redlock.ErrInvalid)
	}
	lock, err := e.client.TryLock(ctx, e.name, e.opts...)
	e.lock.Store(lock)
	return err
}

// Context returns a context that ends with the present leadership, for a task to
// fetch as it starts. If this scheduler does not lead, it has ended already.
func (e *Elector) Context() context.Context {
	if lock := e.lock.Load(); lock != nil {
		return lock.Context()
	}
	return notHeld(e.name)
}

// Close resigns for good, with an error as for [redlock.Lock.Unlock]. Call it after
// the scheduler's Shutdown, as another can lead at once.
func (e *Elector) Close() error {
	e.turn <- struct{}{}
	defer func() { <-e.turn }()
	e.closed = true
	if lock := e.lock.Swap(nil); lock != nil {
		return lock.Unlock(context.Background())
	}
	return nil
}
