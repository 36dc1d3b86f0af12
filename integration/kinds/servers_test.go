package kinds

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

// requireEveryCall puts each kind through the line, a token, a renewal, a hand-over,
// the operator's calls and a release.
func requireEveryCall(t *testing.T, a, b *redlock.Client) {
	for _, k := range kinds {
		t.Run(k.title, func(t *testing.T) {
			blocker := writer.await(t, b)
			turn := k.queue(t, a, 1)
			unlock(t, blocker)
			lock := admitted(t, turn)
			assert.Positive(t, token(t, lock))
			require.NoError(t, lock.Extend(t.Context()))

			lock, err := b.Resume(t.Context(), detach(t, lock))
			require.NoError(t, err)
			names, err := a.List(patient(t), "the-")
			require.NoError(t, err)
			assert.ElementsMatch(t, k.names, names)
			unlock(t, lock)

			lock = k.await(t, a)
			holds := inspect(t, b).Holds
			require.Len(t, holds, 1)
			require.NoError(t, b.ForceRelease(t.Context(), holds[0]))
			assert.ErrorIs(t, lock.Extend(t.Context()), redlock.ErrForced)
			assert.ErrorIs(t, lock.Unlock(t.Context()), redlock.ErrLost)
		})
	}
}

func TestEveryCallWorksOnAClusterNode(t *testing.T) {
	t.Parallel()
	shards := rig.Start(t, 2, "--cluster-enabled", "yes")
	// The two names get a shard each.
	one, another := shards[0].Admin.ClusterKeySlot(t.Context(), name).Val(), shards[0].Admin.ClusterKeySlot(t.Context(), other).Val()
	require.NotEqual(t, one, another)
	slots := [2][]any{{"cluster", "addslots"}, {"cluster", "addslots"}}
	for slot := range int64(16384) {
		shard := 0
		if slot >= max(one, another) {
			shard = 1
		}
		slots[shard] = append(slots[shard], slot)
	}
	host, port, err := net.SplitHostPort(shards[1].Addr())
	require.NoError(t, err)
	for i, shard := range shards {
		shard.Do(slots[i]...)
	}
	shards[0].Do("cluster", "meet", host, port)
	for _, shard := range shards {
		rig.Eventually(t, "the cluster to form", func() bool {
			return strings.Contains(shard.Admin.ClusterInfo(t.Context()).Val(), "cluster_state:ok")
		})
	}

	open := func() *redlock.Client {
		cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: shards.Addrs()})
		t.Cleanup(func() { _ = cluster.Close() })
		return rig.Warm(t, rig.New(t, []redis.UniversalClient{cluster}, longTTL))
	}
	requireEveryCall(t, open(), open())
	requireAllExpire(t, shards)
}

func TestEveryCallWorksForAUserWithAKeyPrefixAndNoChannels(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nodes.Do("acl", "setuser", "app", "on", ">secret", "~app:*", "resetchannels", "+@all", "-@dangerous", "+info")
	nodes.Do("set", "the-neighbour", "rl1:x:id:label")
	nodes[0].Kill() // so that both of the others have done what a call reports
	open := func() *redlock.Client {
		user := redis.Options{Username: "app", Password: "secret"}
		return rig.New(t, rig.Clients(t, nodes.Addrs(), user), longTTL, redlock.WithKeyPrefix("app:"))
	}
	requireEveryCall(t, open(), open())
	nodes[1:].Do("del", "the-neighbour")
	requireAllExpire(t, nodes[1:])
}
