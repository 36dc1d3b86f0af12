package integration_test

import (
	"context"
	"log/slog"
	"os"
	"strings"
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
)

// longTTL outlasts every wait in a test: a key that goes was removed.
var longTTL = redlock.WithTTL(time.Minute)

// shortHorizon is for tests that wait out a grace, and are not about its length.
var shortHorizon = redlock.WithHorizon(2 * time.Second)

func TestMain(m *testing.M) {
	if addrs := os.Getenv(holderEnv); addrs != "" {
		runHolder(addrs)
		return
	}
	rig.Main(m)
}

// within returns a context with a deadline.
func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// mustLock waits for the lock.
func mustLock(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.Lock(within(t, rig.Patience), name, opts...)
	require.NoError(t, err)
	return lock
}

// mustTryLock gets the lock at the first attempt.
func mustTryLock(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.TryLock(t.Context(), name, opts...)
	require.NoError(t, err)
	return lock
}

// refusal returns the error of a TryLock that must fail.
func refusal(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) error {
	t.Helper()
	lock, err := c.TryLock(t.Context(), name, opts...)
	require.ErrorIs(t, err, redlock.ErrNotAcquired)
	require.Nil(t, lock)
	return err
}

// requireKept fails if the lock ends within d.
func requireKept(t *testing.T, lock *redlock.Lock, d time.Duration) {
	t.Helper()
	select {
	case <-lock.Context().Done():
	case <-time.After(d):
	}
	require.NoError(t, context.Cause(lock.Context()))
}

// requireLost waits until the holder is told of a loss.
func requireLost(t *testing.T, lock *redlock.Lock) {
	t.Helper()
	rig.Receive(t, "the lock's context to end", lock.Context().Done())
	require.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
}

// requireLifecycle takes a lock through its life and checks each step on the servers.
func requireLifecycle(t *testing.T, c *redlock.Client, nodes rig.Set) {
	t.Helper()
	lock := mustLock(t, c, longTTL)
	nodes.AwaitHeld(name)
	require.ErrorIs(t, refusal(t, rig.Warm(t, c), longTTL), redlock.ErrTaken)

	nodes.Do("pexpire", name, 30_000)
	require.NoError(t, lock.Extend(t.Context()))
	for _, n := range nodes {
		rig.Eventually(t, "the key to be renewed", func() bool { return n.TTL(name) > 30*time.Second })
	}

	require.NoError(t, lock.Unlock(t.Context()))
	nodes.AwaitEmpty()
}

// outcomes returns what each node answered in the round that err reports.
func outcomes(t *testing.T, err error) []redlock.NodeOutcome {
	t.Helper()
	var report *redlock.QuorumError
	require.ErrorAs(t, err, &report)
	return report.Nodes
}

// logBuffer collects a client's log, which is written from many goroutines.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

func (b *logBuffer) option() redlock.Option {
	return redlock.WithLogger(slog.New(slog.NewTextHandler(b, &slog.HandlerOptions{Level: slog.LevelDebug})))
}
