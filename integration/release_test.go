package integration_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestUnlockWithACancelledContextReleases(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	ctx, cancel := context.WithCancel(t.Context())
	lock, err := rig.Locker(t, nodes.Addrs()).Lock(ctx, name, longTTL)
	require.NoError(t, err)
	nodes.AwaitHeld(name)
	cancel()
	requireKept(t, lock, 50*ms)

	assert.NoError(t, lock.Unlock(ctx))

	assert.Error(t, lock.Context().Err())
	nodes.AwaitEmpty()
}

func TestUnlockWithAMajorityCutOffIsUnconfirmed(t *testing.T) {
	t.Parallel()
	const ttl = 4500 * ms
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	lock := mustLock(t, rig.Locker(t, links.Addrs()), redlock.WithTTL(ttl))
	nodes.AwaitHeld(name)
	links[:2].Cut()

	err := lock.Unlock(t.Context())
	require.ErrorIs(t, err, redlock.ErrUnconfirmed)
	assert.ErrorContains(t, err, "unconfirmed")
	assert.Error(t, lock.Context().Err())

	nodes[2:].AwaitEmpty()
	requests := links[2].Count(name)
	time.Sleep(ttl / 3)
	assert.Equal(t, requests, links[2].Count(name), "renewal goes on")

	// A second call must not touch the next holder's keys.
	links.Heal()
	next := mustLock(t, rig.Locker(t, nodes.Addrs()), redlock.WithTTL(ttl))
	value := nodes.AwaitHeld(name)
	_ = lock.Unlock(t.Context()) // it may or may not be able to confirm by now
	assert.Equal(t, value, nodes.AwaitHeld(name))
	assert.NoError(t, next.Extend(t.Context()))
}

func TestReleaseIsTriedAgainWhenANodeReturns(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	lock := mustLock(t, rig.Locker(t, links.Addrs()), longTTL)
	value := nodes.AwaitHeld(name)
	links[0].Refuse()

	require.NoError(t, lock.Unlock(t.Context()))
	time.Sleep(1500 * ms)
	require.Equal(t, []string{value, "", ""}, nodes.Values(name))

	links[0].Heal()
	nodes.AwaitEmpty()
}

func TestReleaseFollowsItsAcquireOnASlowNode(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs()))
	nodes.Do("config", "resetstat")
	trap := links[0].Trap(name, rig.HoldRequest)

	lock := mustTryLock(t, c, longTTL)
	trap.Await()
	require.NoError(t, lock.Unlock(t.Context()))
	time.Sleep(200 * ms) // a release on another connection would overtake now
	trap.Release()

	rig.Eventually(t, "the SET to land", func() bool { return nodes[0].Calls("set") > 0 })
	nodes.AwaitEmpty()
}

func TestLateCleanUpOfAFailedAttemptDoesNotEraseALaterVote(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs()))
	nodes[1:].Do("set", name, "theirs")
	// Keeps the first attempt's key in place long enough to read it.
	links[0].Delay(0, 200*ms)
	held := rig.Go(func() error { _, err := c.Lock(t.Context(), name, longTTL); return err })
	first := nodes[:1].AwaitHeld(name)
	rig.Eventually(t, "the attempt to be released", func() bool { return nodes[0].Get(name) != first })

	nodes[1:].Do("del", name)

	require.NoError(t, rig.Receive(t, "Lock to return", held))
	assert.NotContains(t, nodes.Values(name), first, "a released value is being counted")
}

func TestHoldersContextEndsBeforeItsReleaseIsSent(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	links := nodes.Links()
	lock := mustLock(t, rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(5*time.Second)), longTTL)
	trap := links[0].Trap(name, rig.HoldRequest)

	unlocked := rig.Go(func() error { return lock.Unlock(t.Context()) })
	trap.Await()

	require.Error(t, lock.Context().Err())
	assert.NotErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
	trap.Release()
	assert.NoError(t, rig.Receive(t, "Unlock to return", unlocked))
}

func TestUnlockAfterATakeoverLeavesTheNewKeysAndReportsTheLoss(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()), longTTL)
	nodes.AwaitHeld(name)
	nodes.Do("set", name, "theirs")

	assert.ErrorIs(t, lock.Unlock(t.Context()), redlock.ErrLost)
	assert.Equal(t, "theirs", nodes.AwaitHeld(name))
}

func TestConcurrentUnlocksReportNoLoss(t *testing.T) {
	// Not parallel: its load would hold up the renewals of tests with short TTLs.
	c := rig.Warm(t, rig.Open(t, rig.Start(t, 3).Addrs()))
	for range 1000 {
		lock := mustLock(t, c)
		second := rig.Go(func() error {
			<-lock.Context().Done()
			return lock.Unlock(t.Context())
		})
		require.NoError(t, lock.Unlock(t.Context()))
		require.NoError(t, <-second)
	}
}

func TestReleasesAreNotRepeatedToANodeThatDeniesTheirKeys(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nodes[2].Do("acl", "setuser", "default", "resetkeys", "~app:*")
	c := rig.Open(t, nodes.Addrs())
	for i := range 200 {
		lock, err := c.Lock(within(t, rig.Patience), fmt.Sprint(name, i), longTTL)
		require.NoError(t, err)
		if i%2 == 0 {
			require.NoError(t, lock.Extend(t.Context()))
		}
		require.NoError(t, lock.Unlock(t.Context()))
	}

	requireErrorsCease(t, nodes[2])
}

func TestWaitForADeniedKeyLeavesNoRetriesBehind(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	nodes.Do("acl", "setuser", "default", "resetkeys", "~app:*")

	_, err := rig.Open(t, nodes.Addrs()).Lock(t.Context(), name, longTTL, redlock.WithMaxWait(time.Second))

	require.ErrorIs(t, err, redlock.ErrNoQuorum)
	require.ErrorContains(t, err, "NOPERM")
	requireErrorsCease(t, nodes[0])
}

// requireErrorsCease checks that an idle client has stopped sending what n refuses.
func requireErrorsCease(t *testing.T, n *rig.Node) {
	t.Helper()
	time.Sleep(300 * ms) // for requests that were already on their way
	refused := n.Stat("total_error_replies")
	require.Positive(t, refused)
	time.Sleep(time.Second)
	require.Equal(t, refused, n.Stat("total_error_replies"))
}
