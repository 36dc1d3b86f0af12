package bench

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
	"github.com/goredlock/go-redlock/internal/testbed"
	"github.com/goredlock/go-redlock/redlock"
)

// These benchmarks have one node, which is a Cluster. On a machine with few cores the rate
// cannot grow with the shards, but the time that the servers spend on a lock shows whether it would.

func BenchmarkCluster1Shard(b *testing.B) { measureCluster(b, 1) }

func BenchmarkCluster3Shards(b *testing.B) { measureCluster(b, 3) }

func BenchmarkCluster6Shards(b *testing.B) { measureCluster(b, 6) }

func measureCluster(b *testing.B, shards int) {
	c := library("redlock", clusterLocker)
	b.Run(c.name, func(b *testing.B) {
		members := sharedCluster(b, shards).members
		measure(b, c, members, loopback(b, members), workload{callers: 256, name: freshName})
	})
}

func clusterLocker(tb testing.TB, seeds []string) locker {
	nodes := []redis.UniversalClient{redis.NewClusterClient(&redis.ClusterOptions{Addrs: seeds})}
	tb.Cleanup(func() { hangUp(tb, nodes) })
	client, err := redlock.New(nodes)
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, client.Close()) })
	return func(ctx context.Context, name string) (held, error) { return client.Lock(ctx, name) }
}

// A cluster is primaries without replicas, which have equal ranges of slots.
type cluster struct {
	members  servers
	busPorts []*redisproc.Port
}

// clusters has those that benchmarks have started, by their number of shards. TestMain closes them.
var clusters = map[int]*cluster{}

// sharedCluster returns a Cluster that serves every slot, and is in no grace.
func sharedCluster(b *testing.B, shards int) *cluster {
	b.Helper()
	if clusters[shards] != nil {
		return clusters[shards]
	}
	c := new(cluster)
	clusters[shards] = c
	for range shards {
		c.startMember(b)
	}
	c.members.arrange(b, func(members []testbed.Server) {
		_, err := testbed.FormCluster(b.Context(), members, shards)
		require.NoError(b, err)
	})
	waitFor(b, "the shards to come of age", func() bool { return c.members[:1].ofAge(b) })
	return c
}

func (c *cluster) startMember(b *testing.B) {
	busPort, err := redisproc.ReservePort()
	require.NoError(b, err)
	c.busPorts = append(c.busPorts, busPort)
	member, err := redisproc.Start("--cluster-enabled", "yes", "--cluster-port", busPort.String())
	require.NoError(b, err)
	c.members = append(c.members, member)
}

func (c *cluster) close() {
	c.members.close()
	for _, port := range c.busPorts {
		port.Release()
	}
}
