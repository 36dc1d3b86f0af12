package integration_test

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// startWaiter returns once a Lock call is waiting for a name that another holds.
func startWaiter(t *testing.T, c *redlock.Client, nodes rig.Set) <-chan error {
	t.Helper()
	nodes.Do("set", "taken", "theirs")
	sets := nodes[0].Calls("set")
	result := rig.Go(func() error { _, err := c.Lock(t.Context(), "taken"); return err })
	rig.Eventually(t, "the waiter's first attempt", func() bool { return nodes[0].Calls("set") > sets })
	return result
}

func requireClosedError(t *testing.T, err error) {
	t.Helper()
	require.ErrorIs(t, err, redlock.ErrClosed)
	require.ErrorIs(t, err, redlock.ErrNotAcquired)
}

func TestShutdownEndsWaitsAndRenewsUntilHoldersUnlock(t *testing.T) {
	t.Parallel()
	const ttl = time.Second
	nodes := rig.Start(t, 3)
	c := rig.Open(t, nodes.Addrs())
	lock := mustLock(t, c, redlock.WithTTL(ttl))
	nodes.AwaitHeld(name)
	waiter := startWaiter(t, c, nodes)

	shutdown := rig.Go(func() error { return c.Shutdown(t.Context()) })

	requireClosedError(t, rig.Receive(t, "the wait to end", waiter))
	requireClosedError(t, refusal(t, c))
	requireKept(t, lock, 2*ttl)
	require.Empty(t, shutdown, "Shutdown returned with a lock held")

	require.NoError(t, lock.Unlock(t.Context()))
	require.NoError(t, rig.Receive(t, "Shutdown to return", shutdown))
	assert.Equal(t, []string{"", "", ""}, nodes.Values(name))
}

func TestShutdownClosesWhenItsContextEnds(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs())
	lock := mustLock(t, c, longTTL)
	value := nodes.AwaitHeld(name)

	assert.ErrorIs(t, c.Shutdown(within(t, 200*ms)), context.DeadlineExceeded)

	assert.Error(t, lock.Context().Err())
	assert.Equal(t, value, nodes.AwaitHeld(name), "the work may still be running")
}

func TestCloseEndsHoldersAndWaitsButFreesNoLock(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs())
	lock := mustLock(t, c, longTTL)
	value := nodes.AwaitHeld(name)
	waiter := startWaiter(t, c, nodes)

	require.NoError(t, c.Close())

	assert.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrClosed)
	requireClosedError(t, rig.Receive(t, "the wait to end", waiter))
	requireClosedError(t, refusal(t, c))
	assert.Error(t, lock.Extend(t.Context()))
	assert.NoError(t, c.Close())
	time.Sleep(200 * ms)
	assert.Equal(t, []string{value, value, value}, nodes.Values(name))
}

func TestCloseFlushesReleasesAlreadyAskedFor(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Open(t, links.Addrs())
	lock := mustLock(t, c, longTTL)
	nodes.AwaitHeld(name)
	links[0].Delay(100*ms, 0)
	// On the slow node, the release queues behind this.
	require.NoError(t, lock.Extend(t.Context()))
	require.NoError(t, lock.Unlock(t.Context()))

	require.NoError(t, c.Close())

	assert.Equal(t, []string{"", "", ""}, nodes.Values(name))
}

func TestCloseReturnsWithinASecondWithAllNodesFrozen(t *testing.T) {
	t.Parallel()
	for kind, connect := range map[string]func(testing.TB, []string, ...redlock.Option) *redlock.Client{
		"New": rig.Locker, "Open": rig.Open,
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			c := connect(t, nodes.Addrs(), redlock.WithNodeTimeout(time.Minute))
			lock := mustLock(t, c, longTTL)
			nodes.Freeze()
			unlocked := rig.Go(func() error { return lock.Unlock(t.Context()) })
			<-lock.Context().Done()

			assert.Less(t, rig.Timed(func() { _ = c.Close() }), time.Second)

			assert.ErrorIs(t, rig.Receive(t, "Unlock to return", unlocked), redlock.ErrUnconfirmed)
		})
	}
}

func TestCloseLeavesTheCallersClientsOpen(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	clients := rig.Clients(t, nodes.Addrs(), redis.Options{})
	c := rig.New(t, clients)
	requireLifecycle(t, c, nodes)

	require.NoError(t, c.Close())

	nodes.Restart() // new connections must work too
	for _, client := range clients {
		assert.NoError(t, client.Ping(t.Context()).Err())
	}
	requireLifecycle(t, rig.New(t, clients, shortHorizon), nodes)
}

func TestShutdownSendsAReleaseToNodesThatWereDownAMomentAgo(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, rig.Open(t, links.Addrs()))
	lock := mustLock(t, c, longTTL)
	nodes.AwaitHeld(name)
	links.Refuse()
	require.Error(t, lock.Extend(t.Context()))
	time.Sleep(100 * ms)
	links.Heal()
	time.Sleep(500 * ms) // with no call that would tell the client

	assert.NoError(t, lock.Unlock(t.Context()))
	require.NoError(t, c.Shutdown(t.Context()))

	nodes.AwaitEmpty()
}
