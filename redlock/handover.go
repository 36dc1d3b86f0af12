package redlock

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
)

// Detach gives the lock up without releasing it, and returns a handle with which
// any process can [Client.Resume] it. The lock's context ends with [ErrDetached],
// and Unlock does nothing from then on.
//
// Nobody renews the lock meanwhile, so it must be resumed before its TTL has passed.
func (l *Lock) Detach() (string, error) {
	if l.nested != nil {
		return "", usageError(errors.New("only the outermost lock can be detached"))
	}
	defer l.report()
	return l.lease.Detach()
}

// Resume takes over a lock from the handle that [Lock.Detach] returned. It is a
// new hold, with its own validity and token, of the same names and kind. Its TTL is
// the same unless opts say otherwise.
//
// Resume makes one attempt, and a handle is good for one: an attempt that fails may
// free the lock. If the handle was used already or has expired, the error matches
// [ErrLost] beside [ErrNotAcquired].
func (c *Client) Resume(ctx context.Context, handle string, opts ...LockOption) (*Lock, error) {
	old, err := format.ParseHandle(handle)
	if err != nil {
		return nil, errs.Refuse(err)
	}
	o := c.options().defaults
	o.ttl, o.minHold = old.TTL, 0
	o.shared, o.permits, o.permitted = old.Kind == format.Shared, int(old.Kind), old.Kind > 0
	o = o.with(opts)
	o.minHold = max(o.minHold, old.MinHoldLeft)
	request, err := c.request(distinct(old.Names), o)
	if err == nil && request.Kind != old.Kind {
		err = errors.New("a resumed lock cannot change its kind")
	}
	if err != nil {
		return nil, errs.Refuse(err)
	}
	return c.hold(ctx, request.Names, func() (*lease.Lease, error) { return c.engine().Waiters().Resume(ctx, request, old) })
}
