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

// No renewal is due here, so the client has to notice the promotion by itself.
func TestPromotedReplicaServesReclaimsWithinTwoSeconds(t *testing.T) {
	t.Parallel()
	together(t, outages, func(t *testing.T, stop func(*rig.Node)) {
		cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
		shard := cluster.Shards[0]
		shard.CutReplication()
		// The failing primary is all that these two were told of.
		byNew, byOpen := connect(t, cluster, []string{shard.Addr()}), rig.Open(t, []string{shard.Addr()})
		names := shard.Names("held", 4)
		held := rig.Held{
			mustLock(t, byNew, names[0], longTTL),
			mustLock(t, byOpen, names[1], longTTL),
			mustLock(t, byNew, names[2], longTTL, redlock.WithShared()),
			mustLock(t, byOpen, names[3], longTTL, redlock.WithPermits(2)),
		}
		value := shard.Primary.Get(names[0])
		rival := locker(t, cluster)
		served := queue(t, rival, names[0], longTTL)
		require.Empty(t, shard.Replicas[0].Keys())

		stop(shard.Primary)
		promoted := shard.AwaitPromotion()
		for _, name := range names {
			rig.Eventually(t, name+" to be reclaimed", func() bool { return shard.Primary.Admin.Exists(t.Context(), name).Val() == 1 })
		}
		took := time.Since(promoted)
		t.Log("reclaimed after", took)
		assert.Less(t, took, 2*time.Second)

		require.Equal(t, value, shard.Primary.Get(names[0]))
		for _, lock := range held {
			assert.NoError(t, lock.Extend(t.Context()))
		}
		held.AssertKept(t)
		assert.Empty(t, served, "the waiter got in")
	})
}

func TestLockThatTheReplicaNeverHeardOfOutlivesTheGrace(t *testing.T) {
	t.Parallel()
	const ttl = 10 * time.Second // the default horizon
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard, other := cluster.Shards[0], cluster.Shards[1]
	shard.CutReplication()
	defaults := redlock.WithDefaults(redlock.WithTTL(ttl))
	holder, rival := locker(t, cluster, defaults), locker(t, cluster, defaults)
	name := shard.Name("held")
	lock := mustLock(t, holder, name)
	token := mustFence(t, lock)
	served := queue(t, rival, name)

	shard.Primary.Kill()
	promoted := shard.Takeover()
	assert.NoError(t, cycle(t.Context(), rival, other.Name("free")), "the grace is one shard's")

	require.NoError(t, mustLock(t, rival, shard.Name("free")).Unlock(t.Context()))
	assert.Greater(t, time.Since(promoted), ttl, "a new lock in the grace")
	assert.Less(t, time.Since(promoted), 13*time.Second)
	assert.ErrorIs(t, refusal(t, locker(t, cluster, defaults), name), redlock.ErrTaken)
	require.Empty(t, served, "the waiter got in")

	require.NoError(t, lock.Unlock(t.Context()))
	require.NoError(t, rig.Receive(t, "the waiter's turn", served))
	assert.Greater(t, mustFence(t, mustLock(t, rival, name)), token)
}

func TestClientThatStartsAfterAPromotionCannotTakeAForgottenLock(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard := cluster.Shards[0]
	shard.CutReplication()
	name := shard.Name("held")
	// This holder reclaims nothing, as if it were cut off.
	holder := locker(t, cluster, shortHorizon)
	lock := mustLock(t, holder, name, shortTTL, redlock.WithoutRenewal())
	until := lock.Until()
	require.NoError(t, holder.Close())

	shard.Primary.Kill()
	shard.Takeover()
	mustLock(t, rig.Open(t, []string{shard.Addr()}, patient, shortHorizon), name, shortTTL)
	assert.False(t, time.Now().Before(until), "a second holder, %v early", time.Until(until))
}

func TestPlannedFailoverAndItsReturnLoseNoLock(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard := cluster.Shards[0]
	holder, rival := locker(t, cluster), locker(t, cluster)
	names := shard.Names("held", 3)
	held := rig.Held{
		mustLock(t, holder, names[0], shortTTL),
		mustLock(t, holder, names[1], shortTTL, redlock.WithShared()),
		mustLock(t, holder, names[2], shortTTL, redlock.WithPermits(2)),
	}
	served := queue(t, rival, names[0], shortTTL)

	for range 2 {
		shard.Failover()
		cluster.AwaitSettled()
		requireShutOut(t, rival, ttl, names...)
		held.AssertKept(t)
	}
	listed, err := rival.List(t.Context(), "held")
	require.NoError(t, err)
	assert.ElementsMatch(t, names, listed)

	require.Empty(t, served, "the waiter got in")
	require.NoError(t, held[0].Unlock(t.Context()))
	assert.NoError(t, rig.Receive(t, "the waiter's turn", served))
}

func TestShardThatRestartsEmptyGetsItsLocksBack(t *testing.T) {
	t.Parallel()
	const ttl = 3 * ttl // Redis refuses writes for 2 s after a shard's restart
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	shard := cluster.Shards[0]
	defaults := redlock.WithDefaults(redlock.WithTTL(ttl))
	holder, rival := locker(t, cluster, defaults), locker(t, cluster, defaults)
	name := shard.Name("held")
	lock := mustLock(t, holder, name)
	value := shard.Primary.Get(name)
	served := queue(t, rival, name)

	shard.Primary.Restart()
	assert.NoError(t, cycle(t.Context(), rival, cluster.Shards[1].Name("free")), "the grace is one shard's")
	cluster.AwaitSettled()

	assert.Equal(t, value, rig.Set{shard.Primary}.AwaitHeld(name))
	assert.NoError(t, lock.Extend(t.Context()))
	assert.NoError(t, context.Cause(lock.Context()))
	assert.Empty(t, served, "the waiter got in")
}
