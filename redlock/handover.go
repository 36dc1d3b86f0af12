package redlock

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/internal/engine"
)

// Detach gives the lock up without releasing it, and returns a handle with which
// any process can [Client.Resume] it. The lock's context ends with [ErrDetached],
// and Unlock does nothing from then on.
//
// Nobody renews the lock meanwhile, so it must be resumed before [Lock.Until].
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
	terms, value, err := engine.ParseHandle(handle)
	if err != nil {
		return nil, engine.Refuse(err)
	}
	o := c.options.defaults
	o.ttl, o.minHold = terms.TTL, 0
	o.shared, o.permits, o.permitted = terms.Kind == engine.Shared, int(terms.Kind), terms.Kind > 0
	o = o.with(opts)
	o.minHold = max(o.minHold, terms.MinHold)
	spec, err := c.options.spec(distinct(terms.Names), o)
	if err == nil && spec.Kind != terms.Kind {
		err = errors.New("a resumed lock cannot change its kind")
	}
	if err != nil {
		return nil, engine.Refuse(err)
	}
	spec.Resumes, spec.MaxWait = value, 0
	return c.hold(ctx, spec)
}
