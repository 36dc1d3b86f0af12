package redlock

import (
	"context"
	"slices"
)

// FromContext returns the lock on that name which ctx runs under, as it does inside
// [Client.Do] or when it derives from [Lock.Context].
func FromContext(ctx context.Context, name string) (*Lock, bool) {
	lock, ok := ctx.Value(lockKey(name)).(*Lock)
	return lock, ok
}

type lockKey string

// cancelProbe has a value only for the private key with which package context
// looks for a cause. It lasts as long as the process.
var cancelProbe, _ = context.WithCancelCause(context.Background())

// heldContext is a context under a lock. The embedded context says when it ends,
// and the lock has its values.
type heldContext struct {
	context.Context
	lock *Lock
}

// Value finds the lock by any of its names.
func (c *heldContext) Value(key any) any {
	switch key := key.(type) {
	case innermostKey:
		return c
	case lockKey:
		if slices.Contains(c.lock.lease.Terms().Names, string(key)) {
			return c.lock
		}
	}
	// Asking one and then the other would double the work with each nested lock.
	if cancelProbe.Value(key) != nil {
		return c.Context.Value(key)
	}
	return c.lock.values.Value(key)
}

// Err looks at the clock first. A process that wakes from a pause can get here
// before the timer that would have ended the context.
func (c *heldContext) Err() error {
	_ = c.lock.lease.Err()
	return c.Context.Err()
}

// Done looks at the clock first, as Err does.
func (c *heldContext) Done() <-chan struct{} {
	_ = c.lock.lease.Err()
	return c.Context.Done()
}

// innermostKey finds the nearest context above that runs under a lock.
type innermostKey struct{}

// workContext is the context of Do's function. It ends with the caller's context or with
// the lock, and has ended at the first look after either has.
type workContext struct {
	heldContext
	// above runs under the next lock out, if there is one. The contexts between it and this
	// one pass on its end, but do not make it look at its clock.
	above context.Context
	// cancel is set for a re-entry, whose end reaches this context only by a goroutine.
	cancel context.CancelCauseFunc
}

// within returns a context that ends with ctx or with the lock.
func (l *Lock) within(ctx context.Context) context.Context {
	work := &workContext{heldContext: heldContext{lock: l}}
	work.above, _ = ctx.Value(innermostKey{}).(context.Context)
	if l.nested == nil {
		work.Context = l.lease.Bind(ctx)
		return work
	}
	// Not Bind, which would keep something of every re-entry until the hold ends.
	work.Context, work.cancel = context.WithCancelCause(ctx)
	context.AfterFunc(l.ctx.Context, work.catchUp)
	return work
}

func (c *workContext) catchUp() {
	if c.above != nil {
		_ = c.above.Err()
	}
	if c.lock.ctx.Err() != nil && c.cancel != nil {
		c.cancel(context.Cause(c.lock.ctx.Context))
	}
}

func (c *workContext) Value(key any) any {
	if key == (innermostKey{}) {
		return c
	}
	return c.heldContext.Value(key)
}

func (c *workContext) Err() error {
	c.catchUp()
	return c.Context.Err()
}

func (c *workContext) Done() <-chan struct{} {
	c.catchUp()
	return c.Context.Done()
}
