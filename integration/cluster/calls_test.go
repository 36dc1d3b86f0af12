package cluster

import (
	"slices"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestEveryWayToNameAClusterReachesEveryShard(t *testing.T) {
	t.Parallel()
	for kind, config := range map[string]rig.ClusterConfig{
		"plain":            {Shards: 2, Replicas: 1},
		"password and TLS": {Shards: 2, Password: "secret", TLS: true},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			cluster := rig.StartCluster(t, config)
			addr := cluster.Shards[0].Addr()
			byClusterClient := connect(t, cluster, []string{addr}, patient)
			byPlainClient := rig.New(t, rig.Clients(t, []string{addr}, redis.Options{Password: config.Password, TLSConfig: cluster.TLS}), patient)
			url, opts := addr, []redlock.Option{patient}
			if config.TLS {
				url, opts = "rediss://:"+config.Password+"@"+addr, append(opts, redlock.WithTLS(cluster.TLS))
			}
			byOpen := rig.Open(t, []string{url}, opts...)

			requireEveryShardWorks(t, cluster, byClusterClient, byPlainClient)
			requireEveryShardWorks(t, cluster, byPlainClient, byOpen)
			requireEveryShardWorks(t, cluster, byOpen, byClusterClient)
			for _, c := range []*redlock.Client{byClusterClient, byPlainClient, byOpen} {
				health := c.Health(t.Context())
				assert.Len(t, health.Nodes, 1)
				assert.Equal(t, 1, health.Voters)
			}
		})
	}
}

func TestReplicaLeadsToThePrimariesAndServesNothing(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2, Replicas: 1})
	replica := cluster.Shards[0].Replicas[0]
	readsAnywhere := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{replica.Addr()}, RouteRandomly: true})
	t.Cleanup(func() { _ = readsAnywhere.Close() })
	// What a replica has is now out of date, so a read from one would show.
	for _, shard := range cluster.Shards {
		shard.CutReplication()
	}

	requireEveryShardWorks(t, cluster, rig.Open(t, []string{replica.Addr()}, patient), rig.New(t, []redis.UniversalClient{readsAnywhere}, patient))
}

func TestListFindsEachNameOnceOnEveryShard(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2, Replicas: 1})
	holder, operator := locker(t, cluster), locker(t, cluster)
	names := spread(cluster.Shards, "job:", 40)
	slices.Sort(names)
	holdAll(t, holder, names, longTTL)
	holdAll(t, holder, spread(cluster.Shards, "other:", 1), longTTL)
	requireListed := func(when string) {
		t.Helper()
		listed, err := operator.List(t.Context(), "job:")
		require.NoError(t, err, when)
		assert.Equal(t, names, listed, when)
	}

	requireListed("at rest")
	// No request has led the operator to this shard.
	move := cluster.BeginMove(names[0], cluster.AddShard())
	requireListed("as a move begins")
	move.Finish()
	requireListed("after a move to a new shard")
}

func TestListDoesNotPassOffSomeShardsAsAll(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	c := locker(t, cluster)
	holdAll(t, c, spread(cluster.Shards, "job:", 1), longTTL)

	cluster.Shards[1].Primary.Kill()
	_, err := c.List(within(t, rig.Patience), "job:")
	assert.ErrorIs(t, err, redlock.ErrNoQuorum)
}

func TestSeveralNamesAreHeldAndHandedOverAcrossShards(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	a, b := locker(t, cluster), locker(t, cluster)
	names := spread(cluster.Shards, "account", 2)
	obstacle := mustTryLock(t, b, names[len(names)-1], longTTL)

	_, err := a.LockAll(t.Context(), names, longTTL, redlock.WithMaxWait(0))
	require.ErrorIs(t, err, redlock.ErrTaken)
	require.NoError(t, obstacle.Unlock(t.Context()))
	cluster.Primaries().AwaitEmpty()

	lock, err := a.LockAll(within(t, rig.Patience), names, longTTL)
	require.NoError(t, err)
	handle, err := lock.Detach()
	require.NoError(t, err)
	lock, err = b.Resume(t.Context(), handle)
	require.NoError(t, err)
	for _, name := range names {
		assert.ErrorIs(t, refusal(t, a, name), redlock.ErrTaken)
	}

	status, err := a.Inspect(t.Context(), names[0])
	require.NoError(t, err)
	require.Len(t, status.Holds, 1)
	require.NoError(t, a.ForceRelease(t.Context(), status.Holds[0]))
	assert.ErrorIs(t, lock.Extend(t.Context()), redlock.ErrLost)
}

func TestWaitersAreWokenOnEveryShard(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	holder, waiter := locker(t, cluster), rig.Open(t, cluster.Addrs()[:1], patient)
	for _, shard := range cluster.Shards {
		name := shard.Name("wanted")
		lock := mustTryLock(t, holder, name, longTTL)
		served := queue(t, waiter, name)
		rig.Eventually(t, "the waiter to subscribe", func() bool {
			return slices.ContainsFunc(cluster.Nodes(), func(n *rig.Node) bool {
				return len(n.Admin.PubSubChannels(t.Context(), name+"{*").Val()) > 0
			})
		})

		published := shard.Primary.Calls("publish")
		require.NoError(t, lock.Unlock(t.Context()))
		require.NoError(t, rig.Receive(t, "the waiter's turn", served))
		assert.Greater(t, shard.Primary.Calls("publish"), published)
	}
}
