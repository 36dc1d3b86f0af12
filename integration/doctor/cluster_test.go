package doctor

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func shardsGivenAsNodes(t *testing.T) {
	cluster := rig.StartCluster(t, rig.ClusterConfig{Args: firstACL})
	// The ACL's user may not ask for the map of slots, and so is shown no shards.
	for shown, nodes := range map[int][]string{3: cluster.Addrs(), 0: urls(asUser, cluster.Addrs())} {
		health := agreed(t, open(t, nodes, redlock.WithKeyPrefix("app:")))

		for _, n := range health.Nodes {
			assert.Equal(t, redlock.NodeCluster, n.Kind)
			assert.Len(t, n.Shards, shown)
		}
		assert.Equal(t, 1, health.Voters)
		for _, n := range health.Nodes[1:] {
			assert.Equal(t, []redlock.Warning{redlock.WarnDuplicate}, n.Warnings)
			assert.ErrorContains(t, n.Refusal, "the same Cluster as "+health.Nodes[0].Node)
		}
		assert.Contains(t, doctor(t, exitNoQuorum, nodes, "--prefix", "app:"), "the same Cluster")
	}
}

func everyShardIsChecked(t *testing.T) {
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	nodes := cluster.Addrs()[:1]
	c := open(t, nodes)
	whole := agreed(t, c).Nodes[0]
	assert.Equal(t, redlock.NodeCluster, whole.Kind)
	require.Len(t, whole.Shards, 3)
	assert.Contains(t, doctor(t, 0, nodes), "cluster, 3 shards")

	for _, shard := range cluster.Shards {
		shard.Primary.Do("config", "set", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
		n := c.Health(t.Context()).Nodes[0]
		assert.Equal(t, []redlock.Warning{redlock.WarnEviction}, n.Warnings)
		for _, s := range n.Shards {
			assert.Equal(t, s.Node == shard.Addr(), slices.Contains(s.Warnings, redlock.WarnEviction), s.Node)
		}
		assert.Contains(t, doctor(t, exitUnsafe, nodes), "shard "+shard.Addr()+" "+needsRoom)

		shard.Primary.Do("config", "set", "maxmemory", 0, "min-replicas-to-write", 1)
		assert.Regexp(t, "^shard "+shard.Addr()+": [^;]*NOREPLICAS[^;]*$", c.Health(t.Context()).Nodes[0].Refusal)
		shard.Primary.Do("config", "set", "min-replicas-to-write", 0)
	}

	dead := cluster.Shards[2]
	dead.Primary.Kill()
	health := c.Health(t.Context())
	assert.Zero(t, health.Voters)
	assert.ErrorContains(t, health.Nodes[0].Refusal, "shard "+dead.Addr()+": ")
	for _, s := range health.Nodes[0].Shards {
		assert.Equal(t, s.Node != dead.Addr(), s.Reachable, s.Node)
	}
	assert.Regexp(t, "shard "+dead.Addr()+" +down", doctor(t, exitNoQuorum, nodes))
	// As one node of three, it is a minority that is down.
	assert.Contains(t, doctor(t, 0, append(rig.Start(t, 2).Addrs(), nodes...)), "no vote: shard "+dead.Addr())
}

func aPrefixWithAHashTag(t *testing.T) {
	const prefix = "{app}:"
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2})
	used := cluster.ShardOf(prefix)
	for _, shard := range cluster.Shards {
		if shard != used {
			shard.Primary.Do("config", "set", "maxmemory", 1)
		}
	}

	health := agreed(t, open(t, cluster.Addrs()[:1], redlock.WithKeyPrefix(prefix)))

	require.Len(t, health.Nodes[0].Shards, 1)
	assert.Equal(t, used.Addr(), health.Nodes[0].Shards[0].Node)
}
