package integration_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// requireGrace checks that a client is kept out, and that it names a grace as the reason.
// It does not use TryLock, which would wait the grace out.
func requireGrace(t *testing.T, c *redlock.Client, opts ...redlock.LockOption) {
	t.Helper()
	rig.Eventually(t, "a refusal that names the grace", func() bool {
		_, err := c.Lock(within(t, 300*ms), name, opts...)
		require.ErrorIs(t, err, redlock.ErrNotAcquired)
		return strings.Contains(err.Error(), "may have forgotten a lock")
	})
}

// requireOnlyTheRuleRefuses checks that a newcomer is refused, and that without
// the restart rule it would have become a second holder.
func requireOnlyTheRuleRefuses(t *testing.T, addrs []string, ttl redlock.LockOption) {
	t.Helper()
	c := rig.Locker(t, addrs)
	requireGrace(t, c, ttl)
	requireGrace(t, c, ttl) // now with each node's age known
	require.NoError(t, c.Close())

	off := rig.Locker(t, addrs, redlock.WithRestartRule(redlock.RestartOff))
	mustLock(t, off, ttl, redlock.WithMaxWait(time.Second))
}

// holdBareMajority takes the lock on the first three of five nodes. The holder
// cannot reach the others, and so cannot spread its key to them.
func holdBareMajority(t *testing.T, nodes rig.Set, ttl redlock.LockOption) {
	t.Helper()
	links := nodes.Links()
	links[3:].Refuse()
	mustLock(t, rig.Locker(t, links.Addrs()), ttl)
	links.Refuse()                        // or the holder would reclaim its lock on a node that restarts
	nodes[:3].Do("pexpire", name, 60_000) // in place of its renewals
	require.Equal(t, []string{"", ""}, nodes[3:].Values(name))
}

func TestLockIsKeptWhileEachNodeRestartsEmptyInTurn(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()))
	value := nodes.AwaitHeld(name)

	for _, n := range nodes {
		n.Restart()
		require.Equal(t, value, nodes.AwaitHeld(name))
		require.NoError(t, lock.Extend(t.Context()))
	}

	assert.NoError(t, lock.Unlock(t.Context()))
}

func TestNewcomerIsRefusedWhenOneOfABareMajorityRestarts(t *testing.T) {
	t.Parallel()
	for title, ttl := range map[string]time.Duration{
		"a TTL below the horizon": 3 * time.Second,
		"a TTL above the horizon": 30 * time.Second,
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 5)
			holdBareMajority(t, nodes, redlock.WithTTL(ttl))

			nodes[2].Restart()

			requireOnlyTheRuleRefuses(t, nodes.Addrs(), redlock.WithTTL(ttl))
		})
	}
}

func TestNewcomerIsRefusedWhenAMajorityRestartsAndTheRestAnswerLate(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	holder := rig.Locker(t, nodes.Addrs())
	mustLock(t, holder, longTTL)
	nodes.AwaitHeld(name)
	require.NoError(t, holder.Close()) // which leaves its keys, and reclaims none
	links := nodes.Links()
	links[3:].Delay(0, 40*ms)

	nodes[:3].Restart()

	requireOnlyTheRuleRefuses(t, links.Addrs(), longTTL)
}

func TestAgeIsThatOfTheProcessThatAnswered(t *testing.T) {
	t.Parallel()
	ttl := redlock.WithTTL(2 * time.Second)
	nodes := rig.Start(t, 5)
	// These have seen all five nodes old, and go-redis reconnects without a word.
	rivals := []*redlock.Client{rig.Warm(t, rig.Locker(t, nodes.Addrs())), rig.Warm(t, rig.Open(t, nodes.Addrs()))}
	for _, rival := range rivals {
		require.NoError(t, mustLock(t, rival, ttl).Unlock(t.Context()))
		nodes.AwaitEmpty()
	}
	holdBareMajority(t, nodes, ttl)

	nodes[2].Restart()

	for _, rival := range rivals {
		for range 3 {
			_ = refusal(t, rival, ttl)
		}
	}
}

func TestStrictRuleMakesAFreshSetWaitOutTheTTL(t *testing.T) {
	t.Parallel()
	const ttl = 5 * time.Second
	start := time.Now()
	nodes := rig.StartYoung(t, 3)
	c := rig.Locker(t, nodes.Addrs(), redlock.WithRestartRule(redlock.RestartStrict), redlock.WithHorizon(time.Second))

	mustLock(t, c, redlock.WithTTL(ttl))

	assert.Greater(t, time.Since(start), ttl)
}

func TestRuleTurnedOffCountsARestartedNodeAtOnce(t *testing.T) {
	t.Parallel()
	ttl := redlock.WithTTL(2 * time.Second)
	nodes := rig.Start(t, 3)
	nodes[0].Do("set", name, "theirs")

	nodes[1].Restart()

	requireOnlyTheRuleRefuses(t, nodes.Addrs(), ttl)
}
