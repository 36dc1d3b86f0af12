package redlock

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/lease"
)

// Lock is one hold of a lock. It is safe for concurrent use, and cannot be used
// again once it has ended.
type Lock struct {
	lease  *lease.Lease
	values context.Context               // the caller's, whose end does not count
	nested *nesting                      // nil unless it re-entered another
	turn   atomic.Pointer[chan struct{}] // full while another has re-entered it
	ended  func()                        // tells Hooks.Hold; nil without one
}

// Context returns a context for the work under the lock. It ends at Unlock, or at
// loss with a [context.Cause] that matches [ErrLost]: no later than [Lock.Until],
// and before anyone else can hold the lock.
func (l *Lock) Context() context.Context { return (*lockContext)(l) }

// Until returns the time up to which the lock is ours without a further renewal.
// That is at most a horizon away, whatever the TTL. It means nothing once the lock's context has ended.
func (l *Lock) Until() time.Time { return l.lease.Until() }

// Extend renews the lock for its TTL now, which only [WithoutRenewal] calls for.
// After [ErrLost] the lock is gone; after any other error it lasts until
// [Lock.Until], and Extend can be called again.
func (l *Lock) Extend(ctx context.Context) error {
	if l.Context().Err() != nil {
		return l.notHeld()
	}
	return l.lease.Extend(ctx)
}

// Fence returns the hold's fencing token, the same on each call. A later holder's
// is greater, so a resource that remembers the greatest can refuse the writes of a
// holder that was paused. Readers and permits each get their own, greater than any
// given for the name before; that of [Client.LockAll] is so for each of its names.
//
// The first call costs a round. It waits through an outage until ctx ends, and
// returns [ErrLost] if the lock is lost before it has a token.
func (l *Lock) Fence(ctx context.Context) (int64, error) { return l.lease.Fence(ctx) }

// Unlock ends the lock's context and then releases the lock, even if ctx has
// ended. It returns once a majority has answered.
//
// It returns [ErrLost] if the lock had been lost, and [ErrUnconfirmed] if no
// majority answered. Calling it again is safe.
func (l *Lock) Unlock(ctx context.Context) error {
	if l.nested != nil {
		l.nested.end()
		return l.loss()
	}
	defer l.report()
	return l.lease.Release(ctx)
}

// loss returns the cause if the lock was lost, or nil. An inner lock has also lost
// it if an outer one was unlocked first.
func (l *Lock) loss() error {
	cause := l.lease.Err()
	switch {
	case l.nested != nil && l.nested.cutShort:
		return l.notHeld()
	case l.nested == nil && errors.Is(cause, ErrLost):
		return cause
	default:
		return nil
	}
}

func (l *Lock) notHeld() error { return l.lease.NotHeld(context.Cause(l.ends())) }
