package cluster

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// These tests are of how long new locks are held up with default options. Run them with -v for the figures.
const longestPause, longestCleanPause = 13 * time.Second, 2 * time.Second

// pauseSince has each client wait for a name on a shard, and returns how long after a time the last got it.
func pauseSince(t *testing.T, since time.Time, shard *rig.Shard, clients map[string]*redlock.Client) time.Duration {
	together(t, clients, func(t *testing.T, c *redlock.Client) {
		lock := mustLock(t, c, shard.Name(t.Name()))
		t.Log("pause:", time.Since(since).Round(ms))
		assert.NoError(t, lock.Unlock(t.Context()))
	})
	return time.Since(since)
}

func TestShardPausesForItsPrimarysDeathAndNotForAReplicas(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard, other := cluster.Shards[0], cluster.Shards[1]
	running := connect(t, cluster, nil)
	for _, name := range spread(cluster.Shards, "warm-up", 1) {
		require.NoError(t, mustLock(t, running, name).Unlock(t.Context()))
	}
	clients := func(when string) map[string]*redlock.Client {
		return map[string]*redlock.Client{when + ", a running client": running, when + ", a new client": rig.Open(t, []string{other.Addr()})}
	}

	other.Replicas.Kill()
	rig.Eventually(t, "the primary to miss its replica", func() bool { return other.Primary.Stat("connected_slaves") == 0 })
	assert.Less(t, pauseSince(t, time.Now(), other, clients("a replica died")), longestCleanPause)

	assert.Less(t, pauseSince(t, shard.Crash(), shard, clients("the primary died")), longestPause)
}

func TestPlannedFailoverHasNoGrace(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	// Each has a shard to itself, so that no other client finds out for it that nothing was lost.
	for i, kind := range []string{"a running client", "a new client"} {
		shard, c := cluster.Shards[i], rig.Open(t, cluster.Addrs()[2:])
		require.NoError(t, mustLock(t, c, shard.Name("warm-up")).Unlock(t.Context()))
		for _, way := range []string{"there", "and back"} {
			if i == 1 {
				require.NoError(t, c.Close())
				c = rig.Open(t, cluster.Addrs()[2:])
			}
			assert.Less(t, pauseSince(t, shard.Failover(), shard, map[string]*redlock.Client{kind + ", " + way: c}), longestCleanPause)
			cluster.AwaitSettled()
		}
		require.NoError(t, c.Close())
	}
}
