package cluster

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// acked returns a client that needs one replica's acknowledgement.
func acked(t *testing.T, cluster *rig.Cluster, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return locker(t, cluster, append([]redlock.Option{redlock.WithReplicaAcks(1), shortHorizon, redlock.WithDefaults(shortTTL)}, opts...)...)
}

// holdOnEveryShard waits for all the shards at once, as each must first come of age.
func holdOnEveryShard(t *testing.T, cluster *rig.Cluster, c *redlock.Client) (names []string, held rig.Held) {
	t.Helper()
	names = spread(cluster.Shards, "held", 1)
	all, err := c.LockAll(within(t, 2*rig.Patience), names)
	require.NoError(t, err)
	require.NoError(t, all.Unlock(t.Context()))
	return names, holdAll(t, c, names)
}

func TestEachShardNeedsItsOwnReplicasAcks(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2, Replicas: 1})
	lagging, healthy := cluster.Shards[0], cluster.Shards[1]
	c := acked(t, cluster)
	names, held := holdOnEveryShard(t, cluster, c)
	for i, shard := range cluster.Shards {
		assert.Contains(t, shard.Replicas[0].Keys(), names[i])
	}

	lagging.Replicas.Freeze()
	assert.ErrorIs(t, refusal(t, c, lagging.Name("new")), redlock.ErrNoQuorum)
	rig.Receive(t, "the lock without acks to end", held[0].Context().Done())
	assert.ErrorIs(t, context.Cause(held[0].Context()), redlock.ErrLost)

	assert.NoError(t, cycle(t.Context(), c, healthy.Name("new")))
	held[1:].AssertKept(t)
}

func TestAckedLockSurvivesAMove(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2, Replicas: 1})
	holder := acked(t, cluster)
	take := func(name string) *redlock.Lock { return mustLock(t, holder, name) }
	requireSurvival(t, locker(t, cluster), catch(cluster, everyStage, take, func() *rig.Shard { return cluster.Shards[1] }))
}

// WAIT covers the writes of one connection, so it has to follow a redirected one.
func TestAcksAreAskedOfTheShardThatARedirectLeadsTo(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2, Replicas: 1})
	from, to := cluster.Shards[0], cluster.Shards[1]
	c := acked(t, cluster)
	holdOnEveryShard(t, cluster, c)
	names := from.Names("redirected", 2)
	cluster.BeginMove(names[0], to)
	cluster.BeginMove(names[1], to).Finish()

	to.Replicas.Freeze()
	for _, name := range names {
		assert.ErrorIs(t, refusal(t, c, name), redlock.ErrNoQuorum)
	}
}

func TestAckedLockSurvivesAPlannedFailover(t *testing.T) {
	t.Parallel()
	const ttl = 2 * ttl // renewals pause until the old primary follows the new one
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard := cluster.Shards[0]
	name := shard.Name("held")
	lock := mustLock(t, acked(t, cluster, redlock.WithHorizon(ttl)), name, redlock.WithTTL(ttl))

	shard.Failover()
	requireShutOut(t, acked(t, cluster, redlock.WithHorizon(ttl)), ttl+500*time.Millisecond, name)
	assert.NoError(t, lock.Unlock(t.Context()))
}
