package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/redlock"
)

// guestWait is how long a guest stands in line before it starts again, so that it asks in both ways.
const guestWait = 300 * time.Millisecond

var once = redlock.WithMaxWait(0)

type client struct {
	locks   *redlock.Client
	mailbox *resource.Client
}

func (c client) workloads() map[string]worker.Acquire {
	return map[string]worker.Acquire{
		workload.Quick:       c.lock(),
		workload.Wait:        c.lock(),
		workload.Try:         c.lock(once),
		workload.LateToken:   c.lock(once),
		workload.Long:        c.lock(),
		workload.Slow:        c.lock(),
		workload.MixedTTL:    c.lock(),
		workload.Shared:      c.readOrWrite,
		workload.Permits:     c.share(redlock.WithPermits(workload.PermitCount)),
		workload.All:         c.lockTwoOfThree,
		workload.LongShared:  c.readOrWrite,
		workload.LongPermits: c.share(redlock.WithPermits(workload.PermitCount)),
		workload.LongAll:     c.lockTwoOfThree,
		workload.HandOver:    c.resumeOrLock,
		workload.Leader:      c.lead,
		// It does not wait, so that a hold starts soon after its call.
		workload.MinHold:   c.lock(once, redlock.WithMinHold(workload.LeastHold)),
		workload.Job:       c.runJob,
		workload.Partition: c.joinPartition,
		workload.Pace:      c.tryLimit,
		workload.Guest:     c.obey,
	}
}

// unlessRefused passes on only an error that the library should not have returned.
func unlessRefused(err error) error {
	if errors.Is(err, redlock.ErrNotAcquired) && !errors.Is(err, redlock.ErrInvalid) {
		return nil
	}
	return err
}

// unlessLost is the same for the end of a hold.
func unlessLost(err error) error {
	if errors.Is(err, redlock.ErrLost) || errors.Is(err, redlock.ErrUnconfirmed) {
		return nil
	}
	return err
}

func granted(names []string, l *redlock.Lock, err error) (*worker.Grant, error) {
	if err != nil {
		return nil, unlessRefused(err)
	}
	return &worker.Grant{
		Names: names, Context: l.Context(), Until: l.Until, Fence: l.Fence,
		Release: func(string) (bool, error) { return false, unlessLost(l.Unlock(context.Background())) },
	}, nil
}

func (c client) lock(opts ...redlock.LockOption) worker.Acquire {
	return func(ctx context.Context, call worker.Call) (*worker.Grant, error) {
		l, err := c.locks.Lock(ctx, call.Name, append([]redlock.LockOption{redlock.WithTTL(call.TTL)}, opts...)...)
		return granted([]string{call.Name}, l, err)
	}
}

func (c client) obey(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	switch {
	case call.Once:
		return c.lock(once)(ctx, call)
	case call.Unrenewed:
		return c.lock(redlock.WithoutRenewal())(ctx, call)
	case call.Shared:
		return c.share(redlock.WithShared())(ctx, call)
	default:
		return c.lock(redlock.WithMaxWait(guestWait))(ctx, call)
	}
}

// forceRelease may find no quorum on a busy machine, and the holder then keeps its lock.
func (c client) forceRelease(ctx context.Context, name string) error {
	status, err := c.locks.Inspect(ctx, name)
	for _, hold := range status.Holds {
		err = errors.Join(err, c.locks.ForceRelease(ctx, hold))
	}
	if errors.Is(err, redlock.ErrNoQuorum) {
		return nil
	}
	return err
}

func (c client) share(how redlock.LockOption) worker.Acquire {
	return func(ctx context.Context, call worker.Call) (*worker.Grant, error) {
		grant, err := c.lock(how)(ctx, call)
		if grant != nil {
			grant.Shared = true
		}
		return grant, err
	}
}

func (c client) readOrWrite(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	if rand.IntN(3) == 0 {
		return c.lock()(ctx, call)
	}
	return c.share(redlock.WithShared())(ctx, call)
}

func (c client) lockTwoOfThree(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	all, order := workload.Trio(call.Name), rand.Perm(3)
	names := []string{all[order[0]], all[order[1]]}
	l, err := c.locks.LockAll(ctx, names, redlock.WithTTL(call.TTL))
	return granted(names, l, err)
}

// resumeOrLock takes the lock from the mailbox if it is there, and passes half of
// its holds on.
func (c client) resumeOrLock(ctx context.Context, call worker.Call) (*worker.Grant, error) {
	parcel, err := c.mailbox.Collect(call.Name)
	if err != nil {
		return nil, err
	}
	var l *redlock.Lock
	if parcel.Handle != "" {
		l, err = c.locks.Resume(ctx, parcel.Handle, redlock.WithTTL(call.TTL))
	} else {
		l, err = c.locks.Lock(ctx, call.Name, redlock.WithTTL(call.TTL), redlock.WithMaxWait(workload.Brief))
	}
	grant, err := granted([]string{call.Name}, l, err)
	if grant == nil {
		return nil, err
	}
	grant.Resumes = parcel.Hold
	if unlock := grant.Release; rand.IntN(2) == 0 {
		grant.Release = func(holdID string) (bool, error) {
			handle, err := l.Detach()
			if errors.Is(err, redlock.ErrLost) {
				return unlock(holdID)
			} else if err != nil {
				return false, err
			}
			return false, c.mailbox.Post(resource.Parcel{Name: call.Name, Hold: holdID, Handle: handle})
		}
	}
	return grant, nil
}
