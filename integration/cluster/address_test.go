package cluster

import (
	"context"
	"errors"
	"net"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// A Kubernetes pod does that.
func TestShardThatRestartsAtANewAddressHasAGrace(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	shard := cluster.Shards[0]
	old := rig.NewProxy(t, shard.Addr())
	_, port, err := net.SplitHostPort(old.Addr())
	require.NoError(t, err)
	shard.Primary.Do("config", "set", "cluster-announce-port", port) // forgotten at the restart
	for _, n := range cluster.Nodes() {
		awaitPrimary(t, n, old.Addr())
	}
	seeds := []string{cluster.Shards[1].Addr()}
	holder, rival := connect(t, cluster, seeds, patient), connect(t, cluster, seeds, patient)
	name := shard.Name("held")
	require.NoError(t, cycle(t.Context(), rival, name))
	lock := mustLock(t, holder, name, redlock.WithTTL(time.Minute))
	require.ErrorIs(t, refusal(t, rival, name), redlock.ErrTaken)
	require.Positive(t, old.Count(name))

	old.Refuse()
	shard.Primary.Restart()

	rig.Eventually(t, "the reclaim", func() bool {
		_ = refusal(t, rival, name)
		return shard.Primary.Admin.Get(t.Context(), name).Err() == nil // an error while it rejoins
	})
	assert.NoError(t, lock.Extend(t.Context()))
}

// The addresses that the members announce are out of the client's reach.
func TestLoneShardIsReachedThroughItsEndpointAfterAFailover(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 1, Replicas: 1})
	shard := cluster.Shards[0]
	address := rig.NewAddress(shard.Primary)
	client := rig.Client(t, &redis.Options{Addr: address.Addr(), Dialer: func(ctx context.Context, network, addr string) (net.Conn, error) {
		if addr != address.Addr() {
			return nil, &net.OpError{Op: "dial", Err: errors.New("no route to " + addr)}
		}
		return new(net.Dialer).DialContext(ctx, network, addr)
	}})
	c := rig.New(t, []redis.UniversalClient{client}, patient, shortHorizon, redlock.WithDefaults(shortTTL))
	require.NoError(t, cycle(t.Context(), c, "a"))

	shard.Primary.Kill()
	shard.Takeover()
	address.MoveTo(shard.Primary)
	address.Reset()
	require.NoError(t, mustLock(t, c, "at once").Unlock(t.Context()))
	time.Sleep(3 * time.Second) // idle, so the next call has the slots surveyed
	for range 10 {
		require.NoError(t, cycle(t.Context(), c, "a"))
		time.Sleep(100 * ms)
	}
}

func TestLoneShardOutlivesTheMemberThatItWasGiven(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 1, Replicas: 1})
	shard := cluster.Shards[0]
	c := rig.Warm(t, rig.Open(t, []string{shard.Addr()}, patient, shortHorizon, redlock.WithDefaults(shortTTL)))

	shard.Primary.Kill()
	shard.Takeover()

	assert.NoError(t, mustLock(t, c, "a").Unlock(t.Context()))
}

func TestSightingIsLeftThroughAClustersOneEndpoint(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard := cluster.Shards[0] // "{0}" is slot 13907, on another shard
	shard.Primary.Kill()
	shard.Takeover()
	for run := range 3 {
		c := rig.Open(t, []string{shard.Addr()}, patient, shortHorizon, redlock.WithDefaults(shortTTL))
		took := rig.Timed(func() { assert.NoError(t, cycle(t.Context(), c, shard.Name("job"))) })
		if run > 0 {
			assert.Less(t, took, 2*time.Second, "only the first waits out the grace")
		}
		require.NoError(t, c.Close())
	}
}
