package integration_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// requireOnlyTheRuleRefuses checks that a newcomer is refused, and that without
// the restart rule it would have become a second holder.
func requireOnlyTheRuleRefuses(t *testing.T, addrs []string, ttl redlock.LockOption, opts ...redlock.Option) {
	t.Helper()
	c := rig.Locker(t, addrs, opts...)
	_ = refusal(t, c, ttl)
	_ = refusal(t, c, ttl) // now with each node's age known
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
	const ttl = time.Second
	nodes := rig.Start(t, 3)
	lock := mustLock(t, rig.Locker(t, nodes.Addrs()), redlock.WithTTL(ttl))
	value := nodes.AwaitHeld(name)

	for _, n := range nodes {
		n.Restart()
		requireKept(t, lock, 2*ttl)
	}

	assert.Equal(t, value, nodes.AwaitHeld(name))
	assert.NoError(t, lock.Unlock(t.Context()))
}

func TestNewcomerIsRefusedWhenOneOfABareMajorityRestarts(t *testing.T) {
	t.Parallel()
	for others, ttl := range map[string]time.Duration{
		"up for longer than the TTL": 3 * time.Second,
		"up for 6 s of the TTL":      30 * time.Second,
	} {
		t.Run(others, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 5)
			nodes.AwaitUptime(6 * time.Second)
			holdBareMajority(t, nodes, redlock.WithTTL(ttl))

			nodes[2].Restart()

			requireOnlyTheRuleRefuses(t, nodes.Addrs(), redlock.WithTTL(ttl))
		})
	}
}

func TestNewcomerIsRefusedWhenAMajorityRestartsAndTheRestAnswerLate(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	nodes.AwaitUptime(5 * time.Second)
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
	nodes.AwaitUptime(5 * time.Second)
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
	const ttl = 2 * time.Second
	start := time.Now()
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs(), redlock.WithRestartRule(redlock.RestartStrict))

	err := refusal(t, c, redlock.WithTTL(ttl))
	assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	assert.NotErrorIs(t, err, redlock.ErrTaken)

	mustLock(t, c, redlock.WithTTL(ttl))
	assert.Greater(t, time.Since(start), ttl)
}

func TestRuleTurnedOffCountsARestartedNodeAtOnce(t *testing.T) {
	t.Parallel()
	ttl := redlock.WithTTL(2 * time.Second)
	nodes := rig.Start(t, 3)
	nodes.AwaitUptime(5 * time.Second)
	nodes[0].Do("set", name, "theirs")

	nodes[1].Restart()

	requireOnlyTheRuleRefuses(t, nodes.Addrs(), ttl)
}

func TestOlderNodesKeepTheirVetoOverARestartedMajority(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	nodes.AwaitUptime(4 * time.Second)
	holder := rig.Open(t, nodes.Addrs())
	mustLock(t, holder, longTTL)
	nodes.AwaitHeld(name)
	require.NoError(t, holder.Close()) // which leaves its keys, and reclaims none
	nodes[:3].Restart()

	t.Run("when they were down a moment ago", func(t *testing.T) {
		links := nodes.Links()
		links[3:].Refuse()
		rival := rig.Open(t, links.Addrs())
		require.False(t, rival.Health(t.Context()).Nodes[3].Reachable)
		links.Heal()
		time.Sleep(600 * ms) // with no call that would tell the client

		assert.ErrorIs(t, refusal(t, rival, longTTL), redlock.ErrTaken)
	})
	t.Run("when they have too many clients", func(t *testing.T) {
		nodes[3:].Do("config", "set", "maxclients", 1)

		assert.ErrorIs(t, refusal(t, rig.Open(t, nodes.Addrs()), longTTL), redlock.ErrNoQuorum)
	})
}
