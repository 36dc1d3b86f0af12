package integration_test

import (
	"context"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestLockOutlastsItsTTL(t *testing.T) {
	t.Parallel()
	const ttl = time.Second
	nodes := rig.Start(t, 3)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()), redlock.WithTTL(ttl))
	value := nodes.AwaitHeld(name)

	_, err := rig.Locker(t, nodes.Addrs()).Lock(t.Context(), name, redlock.WithTTL(ttl), redlock.WithMaxWait(3*ttl))

	assert.ErrorIs(t, err, redlock.ErrTaken)
	assert.NoError(t, lock.Context().Err())
	assert.Equal(t, value, nodes.AwaitHeld(name))
}

func TestLockWithoutRenewalEndsWithItsValidity(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Warm(t, rig.Locker(t, nodes.Addrs()))
	lock := mustLock(t, c, redlock.WithTTL(time.Second), redlock.WithoutRenewal())
	until := lock.Until()

	requireLost(t, lock)

	assert.WithinDuration(t, until, time.Now(), 500*ms)
	nodes.AwaitEmpty()
}

func TestLockIsKeptWhileAMajorityRefusesCommandsBriefly(t *testing.T) {
	t.Parallel()
	const ttl = 3 * time.Second
	for how, fault := range map[string]func(rig.Set, rig.Links) (undo func()){
		"with errors": func(nodes rig.Set, _ rig.Links) func() {
			nodes.Do("acl", "setuser", "default", "-@all", "+acl")
			return func() { nodes.Do("acl", "setuser", "default", "+@all") }
		},
		"by hanging up": func(_ rig.Set, links rig.Links) func() { links.Refuse(); return links.Heal },
		"in silence":    func(nodes rig.Set, _ rig.Links) func() { nodes.Freeze(); return nodes.Thaw },
	} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			links := nodes.Links()
			lock := mustLock(t, rig.Warm(t, rig.Locker(t, links.Addrs())), redlock.WithTTL(ttl))
			until := lock.Until()

			undo := fault(nodes[:2], links[:2])
			time.Sleep(time.Until(until) - ttl/2 + 100*ms)
			require.Equal(t, until, lock.Until(), "the fault was to cover the first renewal")
			undo()

			requireKept(t, lock, time.Until(until)+300*ms)
			assert.NoError(t, lock.Unlock(t.Context()))
		})
	}
}

func TestCutOffHolderIsToldBeforeARivalGetsTheLock(t *testing.T) {
	t.Parallel()
	ttl := redlock.WithTTL(2 * time.Second)
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	// The renewal hangs for longer than the lock lasts.
	lock := mustLock(t, rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(time.Minute)), ttl)
	nodes.AwaitHeld(name)
	requests := links[0].Count(name)
	links.Cut()

	mustLock(t, rig.Locker(t, nodes.Addrs()), ttl)

	assert.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
	assert.Greater(t, links[0].Count(name), requests, "a renewal was under way")
}

func TestHungHolderIsToldAtItsMaxHoldAndThenAWaiterGetsIn(t *testing.T) {
	t.Parallel()
	const maxHold = 1500 * ms
	ttl := redlock.WithTTL(time.Second)
	nodes := rig.Start(t, 3)
	start := time.Now()
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()), ttl, redlock.WithMaxHold(maxHold))
	told := rig.Go(func() time.Time { <-lock.Context().Done(); return time.Now() })

	mustLock(t, rig.Locker(t, nodes.Addrs()), ttl)

	require.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrMaxHold)
	assert.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
	assert.WithinRange(t, <-told, start.Add(maxHold), start.Add(maxHold+time.Second))
}

func TestKeyIsPutBackOnANodeThatLostIt(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()), redlock.WithTTL(1500*ms))
	value := nodes.AwaitHeld(name)

	nodes[0].Do("del", name)

	assert.Equal(t, value, nodes.AwaitHeld(name))
	assert.Positive(t, nodes[0].TTL(name))
	assert.NoError(t, lock.Context().Err())
}

func TestPartlyRefusedWinIsHealedLongBeforeTheFirstRenewal(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs()))
	nodes.Do("config", "resetstat")
	// A rival's failed attempt, which it cleans up once we have been refused.
	nodes[3:].Do("set", name, "theirs")

	mustTryLock(t, c, longTTL)
	for _, n := range nodes[3:] {
		rig.Eventually(t, "our SET to be refused", func() bool { return n.Calls("set") > 1 })
		n.Do("del", name)
	}

	assert.Equal(t, nodes[0].Get(name), nodes.AwaitHeld(name))
}

func TestForcedReleaseIsSignalledAtTheNextRenewalAndNotUndone(t *testing.T) {
	t.Parallel()
	const ttl = 3 * time.Second
	nodes := rig.Start(t, 3)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()), redlock.WithTTL(ttl))
	nodes.AwaitHeld(name)
	until := lock.Until()

	nodes[:2].Do("del", name)

	requireLost(t, lock)
	assert.Greater(t, time.Until(until), ttl/4, "the loss was certain long before the validity ended")
	assert.ErrorIs(t, lock.Extend(t.Context()), redlock.ErrLost)
	time.Sleep(ttl / 3)
	assert.Equal(t, []string{"", ""}, nodes[:2].Values(name))
}

func TestRenewalNeverShortensAKey(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()))
	nodes.Do("expire", name, 3600)

	require.NoError(t, lock.Extend(t.Context()))

	assert.Greater(t, nodes[0].TTL(name), 59*time.Minute)
}

func TestBlockedLoggerHoldsBackNeitherALossNorClose(t *testing.T) {
	t.Parallel()
	unread, output := io.Pipe()
	defer func() { _ = unread.Close() }()
	c := rig.Open(t, rig.Start(t, 1).Addrs(), redlock.WithLogger(slog.New(slog.NewTextHandler(output, nil))))

	for range 2 { // the first loss blocks the logger, if nothing has before
		requireLost(t, mustLock(t, c, redlock.WithTTL(300*ms), redlock.WithoutRenewal()))
	}
	mustLock(t, c)
	closing := rig.Go(func() time.Duration { return rig.Timed(func() { _ = c.Close() }) })

	assert.Less(t, rig.Receive(t, "Close to return", closing), time.Second)
	logged := rig.Go(func() error { _, err := unread.Read(make([]byte, 1)); return err })
	assert.NoError(t, rig.Receive(t, "the record that was blocked", logged))
}
