package failover_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "the-lock"
	ms   = time.Millisecond

	// ttl is the default of these tests' clients. It leaves a holder over 2.5 s to
	// reclaim, and gives a grace of just over 5 s.
	ttl = 4 * time.Second
	// pastGrace is when that grace is surely over, as INFO rounds ages down.
	pastGrace = ttl + 2200*ms
	// pastLongestGrace is the same for any TTL, and the most that new locks may be held up.
	pastLongestGrace = 13 * time.Second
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
	lock, err := c.Lock(within(t, pastLongestGrace+rig.Patience), name, opts...)
	require.NoError(t, err)
	return lock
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

// requireLost waits until the holder is told of a loss, and returns its cause.
func requireLost(t *testing.T, lock *redlock.Lock) error {
	t.Helper()
	rig.Receive(t, "the lock's context to end", lock.Context().Done())
	cause := context.Cause(lock.Context())
	require.ErrorIs(t, cause, redlock.ErrLost)
	return cause
}
