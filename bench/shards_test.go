package bench

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
	"github.com/goredlock/go-redlock/redlock"
)

// These benchmarks have one node, which is a Cluster. On a machine with few cores the rate
// cannot grow with the shards, but the time that the servers spend on a lock shows whether it would.

const slotCount = 16384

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
	clients := dial(c.members.addrs())
	defer hangUp(b, clients)
	host, port, err := net.SplitHostPort(c.members[0].Addr())
	require.NoError(b, err)
	for i, client := range clients {
		require.NoError(b, client.ClusterAddSlotsRange(b.Context(), i*slotCount/shards, (i+1)*slotCount/shards-1).Err())
		require.NoError(b, client.Do(b.Context(), "cluster", "meet", host, port, c.busPorts[0].String()).Err())
	}
	for _, client := range clients {
		waitFor(b, "the Cluster to form", func() bool {
			return strings.Contains(client.ClusterInfo(b.Context()).Val(), "cluster_state:ok")
		})
	}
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
