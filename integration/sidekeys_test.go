package integration_test

import (
	"context"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// contend has two clients hold key in turn, the second from the line, and take
// tokens. It calls inspect while the lock, its line, its mark and a channel exist.
func contend(t *testing.T, c, other *redlock.Client, n *rig.Node, key string, inspect func()) {
	t.Helper()
	lock, err := c.Lock(within(t, rig.Patience), key, longTTL)
	require.NoError(t, err, "%q", key)
	first := mustFence(t, lock)
	var second int64
	waiter := rig.Go(func() error {
		return other.Do(t.Context(), key, func(ctx context.Context) (err error) {
			held, _ := redlock.FromContext(ctx, key)
			second, err = held.Fence(ctx)
			return err
		}, longTTL)
	})
	rig.Eventually(t, "the side keys and the channel of "+key, func() bool {
		return len(n.Keys()) == 3 && len(n.Channels()) == 1
	})
	inspect()

	require.NoError(t, lock.Unlock(t.Context()))
	require.NoError(t, rig.Receive(t, "the waiter's turn", waiter))
	assert.Greater(t, second, first, "%q", key)
	require.NoError(t, other.Close())
	awaitChannels(t, rig.Set{n}, 0)
	rig.Eventually(t, "only the mark to remain", func() bool { return len(n.Keys()) == 1 })
	n.Do("flushall")
}

func TestSideKeysOfAnyNameStartWithItsKeyAndExpire(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	n, prefix := nodes[0], redlock.WithKeyPrefix("app:")
	c := rig.Locker(t, nodes.Addrs(), prefix)
	for _, odd := range []string{
		"a", " ", "a b\r\nc", "\x00\xff", "zámek 🔒", "{a}", "a{", "a}b", "{}{a}", "a:b:c", "~", `"']]--%s*`,
		"~redlock.", strings.Repeat("x", 1024),
	} {
		contend(t, c, rig.Locker(t, nodes.Addrs(), prefix), n, odd, func() {
			for _, side := range append(n.Keys(), n.Channels()...) {
				assert.True(t, strings.HasPrefix(side, "app:"+odd), "%q of %q", side, odd)
			}
			for _, key := range n.Keys() {
				assert.Positive(t, n.TTL(key), "%q", key)
			}
		})
	}
}

func TestNamesThatDifferOnlyInBracesShareNoSideKey(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := rig.Locker(t, nodes.Addrs())
	names := []string{"a", "a{a}", "{a}", "a{a}:", "a{a}.", "a{", "a{{a{}", "a}", "a}{a}}"}
	for _, key := range names {
		lock, err := c.TryLock(t.Context(), key, longTTL)
		require.NoError(t, err)
		mustFence(t, lock)
	}

	assert.Len(t, nodes[0].Keys(), 2*len(names))
	_, err := c.TryLock(t.Context(), markKey)
	assert.ErrorIs(t, err, redlock.ErrInvalid, "a side key is no name")
}

func TestSideKeysShareTheSlotOnAClusterNode(t *testing.T) {
	t.Parallel()
	shards := startCluster(t)
	cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: shards.Addrs()})
	t.Cleanup(func() { _ = cluster.Close() })
	locker := func() *redlock.Client { return rig.New(t, []redis.UniversalClient{cluster}) }
	slot := func(key string) int64 {
		slot, err := shards[0].Admin.ClusterKeySlot(t.Context(), key).Result()
		require.NoError(t, err)
		return slot
	}
	c := locker()
	for _, key := range []string{"a", "b", "c", "{user}:1", "x{y}z{w}", "a b\r\n", "\x00\xff"} {
		shard := shards[slot(key)/8192]
		contend(t, c, locker(), shard, key, func() {
			for _, side := range shard.Keys() {
				assert.Equal(t, slot(key), slot(side), "%q", side)
			}
		})
	}

	// No side key can share the slot of these.
	for _, key := range []string{"a}b", "{}a"} {
		_, err := c.TryLock(t.Context(), key, longTTL)
		assert.ErrorIs(t, err, redlock.ErrInvalid, "%q", key)
	}
	shards.AwaitEmpty()
}
