package integration_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestSentinelClientsAreOneNodeEach(t *testing.T) {
	t.Parallel()
	masters, sentinel := rig.Start(t, 2), rig.Start(t, 1, "--sentinel")[0]
	var clients []redis.UniversalClient
	for i, master := range masters {
		host, port, err := net.SplitHostPort(master.Addr())
		require.NoError(t, err)
		group := fmt.Sprint("master", i)
		sentinel.Do("sentinel", "monitor", group, host, port, 1)
		// All failover clients have the same Addr, yet these two are not duplicates.
		client := redis.NewFailoverClient(&redis.FailoverOptions{MasterName: group, SentinelAddrs: []string{sentinel.Addr()}})
		t.Cleanup(func() { _ = client.Close() })
		clients = append(clients, client)
	}
	plain := rig.Start(t, 1)
	c := rig.New(t, append(clients, rig.Clients(t, plain.Addrs(), redis.Options{})...))

	requireLifecycle(t, c, slices.Concat(masters, plain))

	plain.Kill()
	require.NoError(t, mustLock(t, c).Unlock(t.Context()))
	masters[0].Kill()
	assert.ErrorIs(t, refusal(t, c), redlock.ErrNoQuorum)
}

// startCluster starts a cluster of two masters with half the slots each.
func startCluster(t *testing.T) rig.Set {
	const slots = 16384
	shards := rig.Start(t, 2, "--cluster-enabled", "yes")
	for i, shard := range shards {
		args := []any{"cluster", "addslots"}
		for slot := range slots / 2 {
			args = append(args, i*slots/2+slot)
		}
		shard.Do(args...)
	}
	host, port, err := net.SplitHostPort(shards[1].Addr())
	require.NoError(t, err)
	shards[0].Do("cluster", "meet", host, port)
	for _, shard := range shards {
		rig.Eventually(t, "the cluster to form", func() bool {
			return strings.Contains(shard.Admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}
	return shards
}

func TestClusterClientIsOneNode(t *testing.T) {
	t.Parallel()
	shards, plain := startCluster(t), rig.Start(t, 2)
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: shards.Addrs()})
	t.Cleanup(func() { _ = cluster.Close() })
	c := rig.Warm(t, rig.New(t, append(rig.Clients(t, plain.Addrs(), redis.Options{}), cluster)))
	require.Len(t, c.Health(t.Context()).Nodes, 3)
	plain[0].Kill() // from here on, the cluster's vote is needed

	var locks []*redlock.Lock
	for i := range 20 {
		lock, err := c.Lock(within(t, rig.Patience), fmt.Sprint(name, i), longTTL)
		require.NoError(t, err)
		locks = append(locks, lock)
	}
	for _, shard := range shards {
		assert.NotEmpty(t, shard.Keys())
	}
	shards.Do("script", "flush")
	for _, lock := range locks {
		require.NoError(t, lock.Extend(t.Context()))
		require.NoError(t, lock.Unlock(t.Context()))
	}
	shards.AwaitEmpty()

	plain[1].Kill()
	assert.ErrorIs(t, refusal(t, c), redlock.ErrNoQuorum)
}

func TestOneShardsErrorDoesNotHideThatAnothersReplyWasLost(t *testing.T) {
	t.Parallel()
	shards := rig.Start(t, 2)
	links := shards.Links()
	cluster := redis.NewClusterClient(&redis.ClusterOptions{ClusterSlots: func(context.Context) ([]redis.ClusterSlot, error) {
		return []redis.ClusterSlot{
			{End: 8191, Nodes: []redis.ClusterNode{{Addr: links[0].Addr()}}},               // has "b"
			{Start: 8192, End: 16383, Nodes: []redis.ClusterNode{{Addr: links[1].Addr()}}}, // has "a"
		}, nil
	}})
	t.Cleanup(func() { _ = cluster.Close() })
	c := rig.New(t, []redis.UniversalClient{cluster}, redlock.WithNodeTimeout(rig.Patience))
	take := func(name string) *redlock.Lock {
		lock, err := c.TryLock(t.Context(), name, longTTL)
		require.NoError(t, err)
		return lock
	}
	require.NoError(t, take("a").Unlock(t.Context())) // loads the script, which the renewal will lack
	renewed, released := take("b"), take("a")

	trap := links[1].Trap(shards[1].Get("a"), rig.LoseReply)
	links.Delay(200*ms, 0)
	earlier := rig.Go(func() error { _, err := c.Inspect(t.Context(), "b"); return err }) // the others queue up behind it
	time.Sleep(20 * ms)
	renewal := rig.Go(func() error { return renewed.Extend(t.Context()) })
	time.Sleep(20 * ms)

	assert.NotErrorIs(t, released.Unlock(t.Context()), redlock.ErrLost)
	trap.Await()
	assert.NoError(t, <-earlier)
	assert.NoError(t, <-renewal)
	assert.Empty(t, shards[1].Keys())
}

func TestAPollKeepsNoConnectionOfATightPool(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	clients := rig.Clients(t, nodes.Addrs(), redis.Options{PoolSize: 1})
	mustLock(t, rig.New(t, clients), longTTL)

	for start := time.Now(); time.Since(start) < 2500*ms; time.Sleep(50 * ms) { // a holder polls each second
		require.NoError(t, clients[0].Ping(within(t, 2*time.Second)).Err())
	}
}

func TestCallersClientsWorkWhateverTheirOptions(t *testing.T) {
	t.Parallel()
	for kind, options := range map[string]redis.Options{
		"PoolSize 1":            {PoolSize: 1},
		"one connection":        {PoolSize: 1, MaxActiveConns: 1},
		"Protocol 2":            {Protocol: 2},
		"ReadTimeout -1":        {ReadTimeout: -1},
		"ReadTimeout -2":        {ReadTimeout: -2},
		"a tiny ReadTimeout":    {ReadTimeout: 30 * ms},
		"many retries":          {MaxRetries: 20},
		"ContextTimeoutEnabled": {ContextTimeoutEnabled: true},
		"short connections":     {ConnMaxLifetime: 20 * ms},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			const ttl = time.Second
			nodes := rig.Start(t, 3)
			clients := rig.Clients(t, nodes.Addrs(), options)
			c := rig.New(t, clients)
			requireLifecycle(t, c, nodes)

			nodes[0].Freeze()
			lock := mustLock(t, c, redlock.WithTTL(ttl))
			requireKept(t, lock, ttl+200*ms)
			assert.NoError(t, clients[1].Ping(within(t, time.Second)).Err(), "the caller can still use its client")

			nodes[1].Freeze()
			requireLost(t, lock)
			assert.Less(t, rig.Timed(func() { _ = c.Close() }), time.Second)
		})
	}
}
