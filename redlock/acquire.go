package redlock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/engine"
)

// Lock waits for the named lock, through contention and outages alike. ctx bounds
// only the wait: the lock outlives it, and keeps its values. Any error matches
// [ErrNotAcquired].
//
// Clients get their turns in the order in which they came, and so do the
// goroutines of one client, which share one place in the line.
//
// A name is any 1 to 1,024 bytes that do not end in "~redlock".
func (c *Client) Lock(ctx context.Context, name string, opts ...LockOption) (*Lock, error) {
	return c.acquire(ctx, name, c.lockOptions(opts))
}

// TryLock is [Client.Lock] with one attempt. If several callers try for a free
// name at once, one of them gets it.
func (c *Client) TryLock(ctx context.Context, name string, opts ...LockOption) (*Lock, error) {
	options := c.lockOptions(opts)
	WithMaxWait(0)(&options)
	return c.acquire(ctx, name, options)
}

// Do waits for the named lock, runs fn under it, and releases it, even if fn
// panics. fn's context ends with ctx, or when the lock is lost; the lock is renewed
// until fn returns.
//
// If fn never started, the error matches [ErrNotAcquired]. Otherwise it is fn's own,
// joined with [ErrLost] if the lock was lost meanwhile. An unconfirmed release is
// only logged, as a caller would take it for failed work.
func (c *Client) Do(ctx context.Context, name string, fn func(context.Context) error, opts ...LockOption) (err error) {
	if fn == nil {
		return refuse(errors.New("the function is nil"))
	}
	lock, err := c.Lock(ctx, name, opts...)
	if err != nil {
		return err
	}
	defer func() {
		if release := lock.Unlock(context.WithoutCancel(ctx)); errors.Is(release, ErrUnconfirmed) {
			c.options.log.WarnContext(ctx, "redlock: release unconfirmed", "name", name, "error", release)
		}
		if lost := lock.lease.Err(); errors.Is(lost, ErrLost) && !errors.Is(err, lost) {
			err = errors.Join(err, lost)
		}
	}()
	return fn(&heldContext{lock.lease.Bind(ctx), lock})
}

func (c *Client) lockOptions(opts []LockOption) lockOptions {
	if len(opts) == 0 {
		return c.options.defaults
	}
	options := c.options.defaults
	options.apply(opts)
	return options
}

func (c *Client) acquire(ctx context.Context, name string, o lockOptions) (*Lock, error) {
	key, err := c.options.key(name)
	if err == nil {
		err = o.check(c.options.drift)
	}
	if err != nil {
		return nil, refuse(err)
	}
	spec := engine.Spec{
		Name: name, Key: key, TTL: o.ttl.Truncate(time.Millisecond), Renew: o.renew,
		MaxWait: -1, MaxWaiters: o.maxWaiters, MaxHold: o.maxHold,
	}
	if o.waitBound {
		spec.MaxWait = o.maxWait
	}
	lease, err := c.engine.Acquire(ctx, spec)
	if err != nil {
		return nil, err
	}
	lock := &Lock{name: name, lease: lease}
	lock.ctx = heldContext{lease.Bind(context.WithoutCancel(ctx)), lock}
	return lock, nil
}

func refuse(problem error) error { return fmt.Errorf("%w: %w", ErrNotAcquired, invalid(problem)) }
