package integration_test

import (
	"cmp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestHealthDescribesEachNodeAndTheMarginLeft(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs()))
	links[4].Delay(0, 50*ms)

	health := c.Health(t.Context())
	require.Len(t, health.Nodes, 5)
	assert.Equal(t, []int{3, 5, 2}, []int{health.Majority, health.Voters, health.Spare})
	for i, n := range health.Nodes {
		assert.Contains(t, n.Node, links[i].Addr())
		assert.True(t, n.Reachable)
		assert.NoError(t, n.Err)
		assert.Positive(t, n.RoundTrip)
		assert.Contains(t, n.Version, cmp.Or(nodes[i].Info("valkey_version"), nodes[i].Info("redis_version")))
		assert.False(t, n.Young)
		assert.Empty(t, n.Warnings)
	}
	assert.GreaterOrEqual(t, health.Nodes[4].RoundTrip, 50*ms)

	for i, fail := range []func(){nodes[0].Kill, nodes[1].Freeze, links[2].Cut} {
		fail()
		assert.Less(t, rig.Timed(func() { health = c.Health(t.Context()) }), 3*time.Second)
		if i < 2 {
			assert.Equal(t, []int{3, 4 - i, 1 - i}, []int{health.Majority, health.Voters, health.Spare})
		} else {
			assert.Negative(t, health.Spare)
		}
		assert.False(t, health.Nodes[i].Reachable)
		assert.Error(t, health.Nodes[i].Err)
	}
}

func TestHealthShowsANodesAgeAndItsRestart(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := rig.Locker(t, nodes.Addrs())
	old := c.Health(t.Context()).Nodes[0]
	assert.False(t, old.Young)
	assert.InDelta(t, nodes[0].Stat("uptime_in_seconds"), old.Age.Seconds(), 3)

	nodes.Restart()

	var fresh redlock.NodeHealth
	rig.Eventually(t, "the node to answer", func() bool {
		fresh = c.Health(t.Context()).Nodes[0]
		return fresh.Reachable
	})
	assert.True(t, fresh.Young)
	assert.Less(t, fresh.Age, old.Age)
}

func TestHealthWarnsOfAReplica(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 2)
	nodes = append(nodes, startReplicaOf(t, nodes[0]))

	health := rig.Locker(t, nodes.Addrs()).Health(t.Context())

	assert.Empty(t, health.Nodes[0].Warnings)
	assert.Equal(t, []redlock.Warning{redlock.WarnReplica}, health.Nodes[2].Warnings)
	assert.Equal(t, []int{2, 0}, []int{health.Voters, health.Spare})
}

func TestHealthWarnsOfADuplicate(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 2)

	health := rig.Locker(t, append(nodes.Addrs(), nodes.Links()[1].Addr())).Health(t.Context())

	assert.Empty(t, health.Nodes[0].Warnings)
	assert.Contains(t, slices.Concat(health.Nodes[1].Warnings, health.Nodes[2].Warnings), redlock.WarnDuplicate)
	assert.Equal(t, []int{2, 0}, []int{health.Voters, health.Spare})
}

func TestHealthAndTheLogWarnOfADeniedINFO(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nodes[0].Do("acl", "setuser", "default", "-info")
	var logged logBuffer

	health := rig.Locker(t, nodes.Addrs(), logged.option()).Health(t.Context())

	assert.Equal(t, []redlock.Warning{redlock.WarnNoInfo}, health.Nodes[0].Warnings)
	assert.True(t, health.Nodes[0].Reachable)
	assert.ErrorContains(t, health.Nodes[0].Refusal, "+info")
	assert.Equal(t, 2, health.Voters)
	rig.Eventually(t, "a log line about INFO", func() bool { return strings.Contains(logged.String(), "denies INFO") })
}

func TestEvictionIsWarnedOfAndAnEvictedLockIsReclaimed(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3, "--maxmemory", "64mb", "--maxmemory-policy", "volatile-lru")
	nodes[2].Do("config", "set", "maxmemory-policy", "noeviction")
	c := rig.Locker(t, nodes.Addrs())

	health := c.Health(t.Context())
	assert.Equal(t, []redlock.Warning{redlock.WarnEviction}, health.Nodes[0].Warnings)
	assert.Empty(t, health.Nodes[2].Warnings)

	lock := mustLock(t, c)
	value := nodes.AwaitHeld(name)
	for _, n := range nodes[:2] {
		n.Do("config", "set", "maxmemory", 1)
		rig.Eventually(t, "the key to be evicted", func() bool { return n.Stat("evicted_keys") > 0 })
		n.Do("config", "set", "maxmemory", 0)
	}

	require.NoError(t, lock.Extend(t.Context()))
	assert.Equal(t, value, nodes.AwaitHeld(name))
	assert.Empty(t, c.Health(t.Context()).Nodes[0].Warnings, "without a limit, no policy evicts")
}
