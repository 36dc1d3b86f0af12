package hosted

import (
	"net"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// clientsWithoutInfo has the two ways to reach a Cluster, for a user who may not run INFO.
var clientsWithoutInfo = map[string]func(*testing.T, *rig.Cluster) *redlock.Client{
	"one address": func(t *testing.T, cluster *rig.Cluster) *redlock.Client {
		return open(t, "redis://locks:secret@"+cluster.Addrs()[0], withoutInfo)
	},
	"a ClusterClient": func(t *testing.T, cluster *rig.Cluster) *redlock.Client {
		client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: cluster.Addrs(), Username: "locks", Password: "secret"})
		t.Cleanup(func() { _ = client.Close() })
		return rig.New(t, []redis.UniversalClient{client}, patient, withoutInfo)
	},
}

func TestAClusterThatDeniesInfoIsKnownByItsRedirections(t *testing.T) {
	t.Parallel()
	for way, connect := range clientsWithoutInfo {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			cluster := rig.StartCluster(t, rig.ClusterConfig{})
			cluster.Nodes().Do("acl", "setuser", "locks", "on", ">secret", "~*", "&*", "+@all", "-info")
			c := connect(t, cluster)

			var names []string
			for _, shard := range cluster.Shards {
				name := shard.Name("each")
				_, err := c.TryLock(t.Context(), name, longTTL)
				require.NoError(t, err)
				assert.NotEmpty(t, shard.Primary.Get(name))
				names = append(names, name)
			}
			listed, err := c.List(t.Context(), "each")
			require.NoError(t, err)
			assert.ElementsMatch(t, names, listed)

			requireKeptThroughAMove(t, cluster, c)

			_, err = c.TryLock(t.Context(), "stray}brace")
			require.ErrorIs(t, err, redlock.ErrInvalid, "its side keys are in another slot, so it could never be renewed")
		})
	}
}

func TestALockIsKeptWhileItsSlotMovesBetweenIPv6Hosts(t *testing.T) {
	t.Parallel()
	probe, err := net.Listen("tcp6", "[::1]:0")
	if err != nil {
		t.Skip("this machine has no IPv6 loopback:", err)
	}
	require.NoError(t, probe.Close())
	cluster := rig.StartCluster(t, rig.ClusterConfig{Args: []string{"--bind", "127.0.0.1", "::1", "--cluster-announce-ip", "::1"}})
	name := cluster.Shards[1].Name("elsewhere")
	rig.Eventually(t, "redirections to an IPv6 host", func() bool {
		return strings.Contains(cluster.Shards[0].Primary.Admin.Get(t.Context(), name).Err().Error(), "::1")
	})
	_, port, err := net.SplitHostPort(cluster.Addrs()[0])
	require.NoError(t, err)

	requireKeptThroughAMove(t, cluster, open(t, "redis://[::1]:"+port))
}

// requireKeptThroughAMove renews a lock at each step of its slot's move.
func requireKeptThroughAMove(t *testing.T, cluster *rig.Cluster, c *redlock.Client) {
	t.Helper()
	name, to := cluster.Shards[0].Name("moving"), cluster.Shards[1]
	lock := mustLock(t, c, name, longTTL)

	move := cluster.BeginMove(name, to)
	require.NoError(t, lock.Extend(t.Context()), "before the key has moved")
	move.CarryAll()
	require.NoError(t, lock.Extend(t.Context()), "after ASK")
	move.Finish()
	require.NoError(t, lock.Extend(t.Context()), "after MOVED")
	require.NoError(t, lock.Unlock(t.Context()))
	assert.Empty(t, to.Primary.Get(name))
}

// The importing shard runs the script, as it has all three keys. Then the last reader's
// leaving takes one of them away, and a command on several keys would be refused.
func TestTheLastReaderCanLeaveOnAShardThatIsImportingItsSlot(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	url, name := "redis://"+cluster.Addrs()[0], cluster.Shards[0].Name("read")
	reader := mustLock(t, open(t, url), name, redlock.WithShared(), longTTL)
	served := queue(t, open(t, url), name)

	move := cluster.BeginMove(name, cluster.Shards[1])
	move.CarryAll()
	require.NoError(t, reader.Unlock(t.Context()))
	move.Finish()
	require.NoError(t, rig.Receive(t, "the writer's turn", served))
}
