package cluster

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// outages are the ways in which a server stops.
var outages = map[string]func(*rig.Node){"frozen": (*rig.Node).Freeze, "dead": (*rig.Node).Kill}

// hammer keeps asking for names, whatever the answer, until the test ends.
func hammer(t *testing.T, c *redlock.Client, names []string) {
	var callers sync.WaitGroup
	t.Cleanup(callers.Wait)
	for _, name := range names {
		callers.Go(func() {
			for t.Context().Err() == nil {
				_ = cycle(t.Context(), c, name, shortTTL)
				time.Sleep(20 * ms)
			}
		})
	}
}

func TestLocksOnOtherShardsOutliveAnOutage(t *testing.T) {
	t.Parallel()
	together(t, outages, func(t *testing.T, stop func(*rig.Node)) {
		cluster := rig.StartCluster(t, rig.ClusterConfig{})
		down, healthy := cluster.Shards[0], cluster.Shards[1:]
		c := locker(t, cluster)
		doomed := holdAll(t, c, down.Names("held", 4), shortTTL)
		held := holdAll(t, c, spread(healthy, "held", 4), shortTTL)

		stop(down.Primary)
		hammer(t, c, down.Names("busy", 4))
		for start := time.Now(); time.Since(start) < ttl+time.Second; time.Sleep(100 * ms) {
			for _, name := range spread(healthy, "new", 2) {
				require.NoError(t, cycle(t.Context(), c, name, shortTTL))
			}
		}

		held.AssertKept(t)
		for _, lock := range doomed {
			assert.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
		}
		assert.ErrorIs(t, refusal(t, c, down.Name("new")), redlock.ErrNoQuorum)
	})
}

// The node time-out is so long that a call which waits for the frozen shard misses its deadline.
func TestNoCallOnOtherShardsWaitsForAFrozenOne(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	down, healthy := cluster.Shards[0], cluster.Shards[1:]
	endless := redlock.WithNodeTimeout(time.Minute)
	a, b := connect(t, cluster, nil, endless), connect(t, cluster, nil, endless)
	// Both have subscribed on the shard that freezes.
	mustTryLock(t, a, down.Name("a"), longTTL)
	mustTryLock(t, b, down.Name("b"), longTTL)
	queue(t, b, down.Name("a"))
	queue(t, a, down.Name("b"))

	down.Primary.Freeze()
	hammer(t, a, down.Names("busy", 2))
	hammer(t, b, down.Names("busy", 2))

	took := rig.Timed(func() {
		for _, name := range spread(healthy, "free", 3) {
			ctx := within(t, rig.Patience)
			lock, err := a.TryLock(ctx, name, longTTL)
			require.NoError(t, err)
			_, err = lock.Fence(ctx)
			require.NoError(t, err)
			served := queue(t, b, name)
			require.NoError(t, lock.Extend(ctx))
			require.NoError(t, lock.Unlock(ctx))
			require.NoError(t, rig.Receive(t, "the waiter's turn", served))
		}
	})
	assert.Less(t, took, rig.Patience/2)
}

func TestClientThatStartsDuringAnOutageLocksOnOtherShards(t *testing.T) {
	t.Parallel()
	together(t, outages, func(t *testing.T, stop func(*rig.Node)) {
		cluster := rig.StartCluster(t, rig.ClusterConfig{})
		addrs, names := cluster.Addrs(), spread(cluster.Shards[1:], "new", 2)
		stop(cluster.Shards[0].Primary)

		for given, c := range map[string]*redlock.Client{
			"a healthy seed":         connect(t, cluster, addrs[1:2], patient, shortHorizon),
			"the stopped seed first": connect(t, cluster, addrs, patient, shortHorizon),
			"a healthy host:port":    rig.Open(t, addrs[2:], patient, shortHorizon),
		} {
			for _, name := range names {
				assert.NoError(t, cycle(t.Context(), c, name), "given %s", given)
			}
		}
	})
}

func TestClientOutlivesTheOnlyAddressThatItWasGiven(t *testing.T) {
	t.Parallel()
	together(t, outages, func(t *testing.T, stop func(*rig.Node)) {
		cluster := rig.StartCluster(t, rig.ClusterConfig{})
		seed, from, to := cluster.Shards[0], cluster.Shards[1], cluster.Shards[2]
		clients := map[string]*redlock.Client{
			"New":  connect(t, cluster, []string{seed.Addr()}, patient),
			"Open": rig.Open(t, []string{seed.Addr()}, patient),
		}
		var held rig.Held
		for call, c := range clients {
			held = append(held, mustTryLock(t, c, from.Name(call), shortTTL))
		}
		moved := from.Name("moved")
		cluster.BeginMove(moved, to).Finish()

		stop(seed.Primary)
		for call, c := range clients {
			assert.NoError(t, cycle(t.Context(), c, to.Name("unvisited")), call)
			assert.NoError(t, cycle(t.Context(), c, moved), call)
		}
		time.Sleep(ttl + 500*ms)
		held.AssertKept(t)
	})
}

func TestShardThatThawsIsUsedAgain(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	shard, c := cluster.Shards[0], connect(t, cluster, nil)
	held := mustLock(t, c, shard.Name("held"), longTTL)

	shard.Primary.Freeze()
	name := shard.Name("refused")
	require.ErrorIs(t, refusal(t, c, name, longTTL), redlock.ErrNoQuorum)
	shard.Primary.Thaw()

	// The refused request runs late, and what it stored must not stay for its TTL.
	require.NoError(t, mustLock(t, c, name).Unlock(t.Context()))
	assert.NoError(t, held.Extend(t.Context()))
}

func TestThreeClustersAreThreeNodes(t *testing.T) {
	t.Parallel()
	var clusters []*rig.Cluster
	for range 3 {
		clusters = append(clusters, rig.StartCluster(t, rig.ClusterConfig{Shards: 2, NodeTimeout: time.Minute}))
	}
	byNew := rig.Warm(t, rig.New(t, []redis.UniversalClient{clusters[0].Client(), clusters[1].Client(), clusters[2].Client()}, patient))
	byOpen := rig.Warm(t, rig.Open(t, []string{clusters[0].Addrs()[0], clusters[1].Addrs()[1], clusters[2].Addrs()[0]}, patient))
	require.Len(t, byNew.Health(t.Context()).Nodes, 3)
	require.Len(t, byOpen.Health(t.Context()).Nodes, 3)
	names := spread(clusters[0].Shards, "held", 2)
	held := holdAll(t, byNew, names, shortTTL)
	for _, name := range names {
		rig.Set{clusters[0].ShardOf(name).Primary, clusters[1].ShardOf(name).Primary, clusters[2].ShardOf(name).Primary}.AwaitHeld(name)
	}

	clusters[0].Nodes().Kill()
	requireShutOut(t, byOpen, ttl, names...)
	held.AssertKept(t)
	requireEveryShardWorks(t, clusters[1], byNew, byOpen)

	// With a shard of a second Cluster gone too, only that shard's names lack a majority.
	gone, left := clusters[1].Shards[0], clusters[1].Shards[1]
	gone.Primary.Kill()
	assert.ErrorIs(t, refusal(t, byOpen, gone.Name("new")), redlock.ErrNoQuorum)
	assert.NoError(t, cycle(t.Context(), byOpen, left.Name("new")))
}
