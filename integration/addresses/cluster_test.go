package addresses

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// spread has a name for each shard of three.
var spread = []string{"b", "c", "a"}

func requireLocksOnEachShard(t *testing.T, c *redlock.Client, cluster *rig.Cluster) {
	t.Helper()
	for i, primary := range cluster.Primaries() {
		requireLocksOn(t, c, spread[i], primary)
	}
}

func TestAClusterIsReachedWithItsPasswordOverTLS(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Password: password, TLS: true})
	trusted := redlock.WithTLS(cluster.TLS)
	url := clusterURL("rediss://:"+password+"@", cluster)

	requireLocksOnEachShard(t, open(t, url, trusted), cluster)
	requireLocksOnEachShard(t, open(t, url+"&skip_verify=true&route_randomly=true"), cluster)
	requireRefused(t, open(t, url), "certificate")
	requireRefused(t, open(t, clusterURL("rediss://:hunter9@", cluster), trusted), "WRONGPASS")

	// One endpoint, which does not say that it is a Cluster's.
	requireLocksOnEachShard(t, open(t, "rediss://:"+password+"@"+cluster.Addrs()[0], trusted), cluster)

	// The certificate has no name, so the first host fails, and the others pass on their own.
	_, port, _ := strings.Cut(cluster.Addrs()[0], ":")
	requireLocksOnEachShard(t, open(t, "rediss://:"+password+"@localhost:"+port+"?addr="+cluster.Addrs()[1], trusted), cluster)
}

func TestOneStringListsEveryKindOfNode(t *testing.T) {
	t.Parallel()
	plain, g, cluster := rig.Start(t, 1)[0], lone(t, rig.SentinelOptions{Password: password}), rig.StartCluster(t, rig.ClusterConfig{})
	c := rig.Warm(t, open(t, groupURL("redis://", g)+"&password="+password+",redis://"+plain.Addr()+", "+clusterURL("redis://", cluster)))
	assert.Equal(t, 3, c.Health(t.Context()).Voters)

	lock := mustLock(t, c, spread[0])
	rig.Set{plain, g.Primary(), cluster.Primaries()[0]}.AwaitHeld(spread[0])
	plain.Kill()
	require.NoError(t, lock.Extend(t.Context()), "the group and the Cluster are a majority")
	g.Primary().Kill()
	require.Error(t, lock.Extend(t.Context()), "the Cluster has one vote, however many shards")
}
