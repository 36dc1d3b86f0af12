package redlock

import "context"

// FromContext returns the lock of that name which ctx runs under, as it does inside
// [Client.Do] or when it derives from [Lock.Context].
func FromContext(ctx context.Context, name string) (*Lock, bool) {
	lock, ok := ctx.Value(lockKey(name)).(*Lock)
	return lock, ok
}

type lockKey string

// heldContext is a context under a lock.
type heldContext struct {
	context.Context
	lock *Lock
}

// Value finds the lock by its name.
func (c *heldContext) Value(key any) any {
	if name, ok := key.(lockKey); ok && string(name) == c.lock.name {
		return c.lock
	}
	return c.Context.Value(key)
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
