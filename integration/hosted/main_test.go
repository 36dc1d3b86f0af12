package hosted

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

var (
	// longTTL outlasts every test.
	longTTL = redlock.WithTTL(10 * time.Minute)

	// patient keeps a busy machine from looking like a silent server.
	patient = redlock.WithNodeTimeout(2 * time.Second)

	// withoutInfo lets a server vote although it does not say when it started.
	withoutInfo = redlock.WithRestartRule(redlock.RestartOff)
)

func TestMain(m *testing.M) { rig.Main(m) }

// open returns a patient client of one node.
func open(t *testing.T, url string, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return rig.Open(t, []string{url}, append([]redlock.Option{patient}, opts...)...)
}

func mustLock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.Lock(t.Context(), name, append(opts, redlock.WithMaxWait(3*rig.Patience))...)
	require.NoError(t, err, name)
	return lock
}

// queue has c wait for a name, and returns once c is in its line. The channel
// reports when c has had the lock and released it.
func queue(t *testing.T, c *redlock.Client, name string) <-chan error {
	t.Helper()
	served := rig.Go(func() error { return c.Do(t.Context(), name, nothing) })
	rig.Eventually(t, "a waiter for "+name, func() bool {
		status, err := c.Inspect(t.Context(), name)
		return err == nil && status.Waiting == 1
	})
	return served
}

func nothing(context.Context) error { return nil }
