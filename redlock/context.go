package redlock

import (
	"context"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
)

// FromContext returns the lock on that name which ctx runs under, as it does inside
// [Client.Do] or when it derives from [Lock.Context].
func FromContext(ctx context.Context, name string) (*Lock, bool) {
	lock, ok := ctx.Value(lockKey(name)).(*Lock)
	return lock, ok
}

type lockKey string

// context.Cause finds a cause by calling Value with a private key. A lock's context sends that key
// to the context that ends with the lock, and all others to the caller's. cancelProbe tells them
// apart, as it has a value for no other key.
var cancelProbe, _ = context.WithCancelCause(context.Background())

// ends returns a context that ends with the lock, but has no values and does not look at the clock.
// It is made at the first call, which many locks never see.
func (l *Lock) ends() context.Context {
	if l.nested != nil {
		return l.nested.ends
	}
	return l.lease.Context()
}

// value is Value for a context under the lock. That has the caller's values, and the lock by
// each of its names.
func (l *Lock) value(key any, under context.Context, ends func() context.Context) any {
	switch key := key.(type) {
	case innermostKey:
		return under
	case core.HoldKey:
		return core.Hold{Lease: l.lease, Nested: l.nested != nil}
	case lockKey:
		if slices.Contains(l.lease.Terms().Names, string(key)) {
			return l
		}
	}
	// Asking one and then the other would double the work with each nested lock.
	if cancelProbe.Value(key) != nil {
		return ends().Value(key)
	}
	return l.values.Value(key)
}

// lockContext is a lock as its own context.
type lockContext Lock

func (c *lockContext) Deadline() (_ time.Time, ok bool) { return time.Time{}, false }

func (c *lockContext) Value(key any) any {
	l := (*Lock)(c)
	return l.value(key, c, l.ends)
}

// Err looks at the clock first. A process that wakes from a pause can get here
// before the timer that would have ended the context.
func (c *lockContext) Err() error {
	switch {
	case c.lease.Err() != nil:
		return context.Canceled
	case c.nested != nil:
		return c.nested.ends.Err()
	default:
		return nil
	}
}

// Done looks at the clock first, as Err does.
func (c *lockContext) Done() <-chan struct{} {
	_ = c.lease.Err()
	return (*Lock)(c).ends().Done()
}

// innermostKey finds the nearest context above that runs under a lock.
type innermostKey struct{}

// workContext is the context of Do's function. It ends with the caller's context or with
// the lock, and has ended at the first look after either has.
type workContext struct {
	context.Context
	lock *Lock
	// above runs under the next lock out, if there is one. The contexts between it and this
	// one pass on its end, but do not make it look at its clock.
	above context.Context
	// cancel is set for a re-entry, whose end reaches this context only by a goroutine.
	cancel context.CancelCauseFunc
}

// within returns a context that ends with ctx or with the lock.
func (l *Lock) within(ctx context.Context) context.Context {
	work := &workContext{lock: l}
	work.above, _ = ctx.Value(innermostKey{}).(context.Context)
	if l.nested == nil {
		work.Context = l.lease.Bind(ctx)
		return work
	}
	// Not Bind, which would keep something of every re-entry until the hold ends.
	work.Context, work.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(l.ends(), work.catchUp)
	return work
}

func (c *workContext) catchUp() {
	if c.above != nil {
		_ = c.above.Err()
	}
	if c.lock.Context().Err() != nil && c.cancel != nil {
		c.cancel(context.Cause(c.lock.ends()))
	}
}

func (c *workContext) Value(key any) any {
	return c.lock.value(key, c, func() context.Context { return c.Context })
}

func (c *workContext) Err() error {
	c.catchUp()
	return c.Context.Err()
}

func (c *workContext) Done() <-chan struct{} {
	c.catchUp()
	return c.Context.Done()
}
