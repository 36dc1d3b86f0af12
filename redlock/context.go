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

// within returns a context that ends with ctx or with the lock.
func (l *Lock) within(ctx context.Context) context.Context {
	if l.nested == nil {
		return &heldContext{l.lease.Bind(ctx), l}
	}
	// Not Bind, which would keep something of every re-entry until the hold ends.
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(l.ctx.Context, func() { cancel(context.Cause(l.ctx.Context)) })
	return &heldContext{ctx, l}
}

// Value finds the lock by any of its names.
func (c *heldContext) Value(key any) any {
	if name, ok := key.(lockKey); ok && slices.Contains(c.lock.lease.Names(), string(name)) {
		return c.lock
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
