// Package election chooses one leader among processes. The leader is the holder of
// an exclusive lock, so leadership has that lock's guarantees and limits.
package election

import (
	"context"
	"errors"
	"fmt"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/redlock"
)

// ErrNoLeader is returned by [Leader] when no candidate has a majority.
var ErrNoLeader = errors.New("election: no leader")

// Run campaigns for name, and calls lead each time that it wins. The term is the
// lock's fencing token, so it is greater than that of every earlier leader.
//
// lead's context ends with ctx, or when leadership is lost. After a loss Run waits
// for lead to return, drops its error and campaigns again. Otherwise to return is to
// resign: the next candidate starts at once, and Run returns lead's error. So ending
// ctx resigns too. If Run stops while it is not leading, the error matches
// [redlock.ErrNotAcquired] and its reason, such as ctx's error.
//
// [redlock.WithLabel] names the candidate, and [redlock.WithTTL] sets how long a
// leader that has died keeps the others out.
//
// Run ignores a client's default of a shared lock, permits or a maximum wait. In
// opts, the first two are refused with [redlock.ErrInvalid], and a maximum wait
// limits each campaign.
func Run(ctx context.Context, c *redlock.Client, name string, lead func(ctx context.Context, term int64) error, opts ...redlock.LockOption) error {
	opts = append([]redlock.LockOption{redlock.WithExclusive(), redlock.WithoutMaxWait()}, opts...)
	settings, err := c.Settings(name, opts...)
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", redlock.ErrNotAcquired, err)
	case settings.Kind != redlock.KindExclusive:
		return errs.Refuse(errors.New("a leader's lock cannot be shared or have permits"))
	case lead == nil:
		return errs.Refuse(errors.New("the function is nil"))
	}
	for {
		if lost, err := serve(ctx, c, name, lead, opts); !lost {
			return err
		}
	}
}

// serve wins and serves one term.
func serve(ctx context.Context, c *redlock.Client, name string, lead func(context.Context, int64) error, opts []redlock.LockOption) (lost bool, err error) {
	var lock *redlock.Lock
	err = c.Do(ctx, name, func(ctx context.Context) error {
		lock, _ = redlock.FromContext(ctx, name)
		term, err := lock.Fence(ctx)
		if err != nil {
			return fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, name, err)
		}
		engine := (*core.Client)(c)
		resign := proclaim(lock.Context(), engine, engine.Key(name), core.HoldOf(ctx).Value(), term)
		defer resign()
		return lead(ctx, term)
	}, opts...)
	// The lock is asked, as an ErrLost in err may be about another that lead took.
	return lock != nil && errors.Is(context.Cause(lock.Context()), redlock.ErrLost), err
}

// Leader returns the label of the candidate that leads, without campaigning. That
// may have changed by the time that it returns, and a leader that has died is
// reported until its TTL runs out. [Watch] gives the term too, and each change.
func Leader(ctx context.Context, c *redlock.Client, name string) (string, error) {
	status, err := c.Inspect(ctx, name)
	if err != nil {
		return "", err
	}
	for _, hold := range status.Holds {
		if hold.Kind == redlock.KindExclusive {
			return hold.Label, nil
		}
	}
	return "", fmt.Errorf("%w of %q", ErrNoLeader, name)
}
