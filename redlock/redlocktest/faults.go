package redlocktest

import (
	"context"
	"errors"
	"fmt"

	"github.com/goredlock/go-redlock/redlock"
)

// Lose makes the lock on name that ctx runs under be lost, and returns once that
// lock's context has ended. Call it from a fake that the code under test calls, to
// lose the lock at that very step. c is the client that took the lock.
//
// It is [redlock.Client.ForceRelease] with the holder told at once: the cause matches
// [redlock.ErrLost] and [redlock.ErrForced], and a waiter gets in once it has unlocked. Other
// readers or permits of the name go too, and learn of it at their next renewal.
func Lose(ctx context.Context, c *redlock.Client, name string) error {
	lock, ok := redlock.FromContext(ctx, name)
	if !ok {
		return fmt.Errorf("redlocktest: the context does not run under a lock on %q", name)
	}
	if ended := lock.Context(); ended.Err() != nil {
		return fmt.Errorf("redlocktest: the lock on %q has ended already: %w", name, context.Cause(ended))
	}
	ctx = context.WithoutCancel(ctx)
	status, err := c.Inspect(ctx, name)
	if err != nil {
		return err
	}
	for _, hold := range status.Holds {
		if hold.Kind == redlock.KindReserved {
			continue
		}
		if err := c.ForceRelease(ctx, hold); err != nil {
			return err
		}
	}
	switch err := lock.Extend(ctx); {
	case errors.Is(err, redlock.ErrLost):
		return nil
	case err != nil:
		return err
	default:
		return fmt.Errorf("redlocktest: %q is still held: is it another client's lock?", name)
	}
}

// Outage makes every node fall silent until end is called, as if it were
// paused. An attempt fails with [redlock.ErrNoQuorum] after the node time-out, and a
// lock that is held is lost if its validity runs out meanwhile.
//
// The nodes keep their keys and their age, so no grace delays anything
// afterwards. A client can take a moment to find them again: [redlock.Client.Lock]
// waits for that. Like paused servers they then run what was sent to them, so an
// attempt that failed over a TTL before the end can keep its name for one more TTL.
func (s *Nodes) Outage() (end func()) {
	for _, node := range s.nodes {
		node.Freeze()
	}
	return func() {
		for _, node := range s.nodes {
			node.Thaw()
		}
	}
}
