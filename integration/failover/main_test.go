package failover_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "the-lock"
	ms   = time.Millisecond

	// ttl is the TTL and the horizon of most clients here. It leaves a holder over 2.5 s to reclaim.
	ttl = 4 * time.Second
	// usualHorizon is the library's default.
	usualHorizon = 10 * time.Second
	// These horizons are for a holder that must keep its lock while a busy machine restarts servers.
	// After a crash behind one address, it needs 7 s of its validity left when it sees the new
	// primary. The shorter one is for tests that also wait for the end of the grace.
	roomyHorizon, longHorizon = 12 * time.Second, 30 * time.Second

	// These are the longest that new locks may be held up with default options: after a restart or
	// a Sentinel's failover, after a failover behind one address, and after one that lost nothing.
	longestPause, longestAddressPause, longestCleanPause = 13 * time.Second, 18 * time.Second, 2 * time.Second
)

func TestMain(m *testing.M) { rig.Main(m) }

// together runs all the cases at once. They sleep most of the time, so it would be
// a waste for each to take one of the places that -parallel allows.
func together[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	var running sync.WaitGroup
	for label, c := range cases {
		running.Go(func() { t.Run(label, func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

// within returns a context with a deadline.
func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// mustLock waits for a lock, through any grace.
func mustLock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.Lock(within(t, longestAddressPause+rig.Patience), name, opts...)
	require.NoError(t, err)
	return lock
}

// pauseSince has each client wait for a name of its own, and returns how long after a time the last got it.
func pauseSince(t *testing.T, since time.Time, clients map[string]*redlock.Client) time.Duration {
	together(t, clients, func(t *testing.T, c *redlock.Client) {
		lock := mustLock(t, c, t.Name())
		t.Log("pause:", time.Since(since).Round(ms))
		assert.NoError(t, lock.Unlock(t.Context()))
	})
	return time.Since(since)
}

// requireSuccession has a rival wait for a lock's name, and fails if it gets it before the holder was told of the loss.
func requireSuccession(t *testing.T, lock *redlock.Lock, rival *redlock.Client, name string) {
	t.Helper()
	mustLock(t, rival, name)
	require.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost, "two holders, for another %v", time.Until(lock.Until()))
}

// refusal returns the error of a TryLock that must fail.
func refusal(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) error {
	t.Helper()
	_, err := c.TryLock(t.Context(), name, opts...)
	require.ErrorIs(t, err, redlock.ErrNotAcquired, "%q was granted", name)
	return err
}

// requireRenewedAfter waits until each lock has had a renewal that was sent after
// then, and fails if one ends first.
func requireRenewedAfter(t *testing.T, then time.Time, ttl time.Duration, locks ...*redlock.Lock) {
	t.Helper()
	for _, lock := range locks {
		for lock.Context().Err() == nil && lock.Until().Before(then.Add(ttl)) {
			time.Sleep(20 * ms)
		}
		require.NoError(t, context.Cause(lock.Context()))
	}
}

// requireExtended extends each lock as soon as the nodes can decide, and fails if one is lost.
func requireExtended(t *testing.T, locks ...*redlock.Lock) {
	t.Helper()
	for _, lock := range locks {
		rig.Eventually(t, "Extend to succeed", func() bool {
			err := lock.Extend(t.Context())
			require.NotErrorIs(t, err, redlock.ErrLost)
			return err == nil
		})
	}
}

// requireLost waits until the holder is told of a loss, and returns its cause.
func requireLost(t *testing.T, lock *redlock.Lock) error {
	t.Helper()
	rig.Receive(t, "the lock's context to end", lock.Context().Done())
	cause := context.Cause(lock.Context())
	require.ErrorIs(t, cause, redlock.ErrLost)
	return cause
}
