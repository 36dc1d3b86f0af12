package cluster

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestNoRequestMixesSlots(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	c := locker(t, cluster)
	held := slices.Concat(
		rig.Hold(t, c, 200, "exclusive", shortTTL),
		rig.Hold(t, c, 50, "reader", shortTTL, redlock.WithShared()),
		rig.Hold(t, c, 50, "permit", shortTTL, redlock.WithPermits(3)),
	)
	several, err := c.LockAll(within(t, rig.Patience), spread(cluster.Shards, "several", 4), shortTTL)
	require.NoError(t, err)
	held = append(held, several)

	time.Sleep(ttl + 500*ms)
	held.AssertKept(t)
	var releases errgroup.Group
	for _, lock := range held {
		releases.Go(func() error { return lock.Unlock(t.Context()) })
	}
	require.NoError(t, releases.Wait())

	cluster.Primaries().AwaitEmpty()
	assertNoError(t, cluster.Primaries(), "CROSSSLOT")
	assertNoError(t, cluster.Primaries(), "MOVED")
}

func TestNameWhoseSideKeysFallInAnotherSlotIsInvalid(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2})
	for _, name := range []string{"invoice:}", "a{b", "a}b", "{}a"} {
		// Each client is new, so the one from Open has yet to learn that this is a Cluster.
		for _, c := range []*redlock.Client{locker(t, cluster), rig.Open(t, cluster.Addrs()[:1], patient)} {
			ctx := within(t, rig.Patience)
			_, err := c.Lock(ctx, name)
			require.ErrorIs(t, err, redlock.ErrInvalid, "Lock of %q", name)
			_, err = c.TryLock(ctx, name, redlock.WithShared())
			assert.ErrorIs(t, err, redlock.ErrInvalid, "TryLock of %q", name)
			_, err = c.LockAll(ctx, []string{"fine", name})
			assert.ErrorIs(t, err, redlock.ErrInvalid, "LockAll with %q", name)
			assert.NoError(t, ctx.Err(), "the error came only at the deadline")
		}
	}
	cluster.Primaries().AwaitEmpty()
}

func TestNamesWithHashTagsWork(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2})
	a, b := locker(t, cluster), locker(t, cluster)
	for _, name := range []string{"{user}:1", "x{y}z{w}", "{a}}", "}{a}", "{{a}}", "a b\r\n", "\x00\xff"} {
		lock := mustTryLock(t, a, name, longTTL)
		mustFence(t, lock)
		served := queue(t, b, name)
		require.NoError(t, lock.Unlock(t.Context()), "%q", name)
		require.NoError(t, rig.Receive(t, "the waiter's turn", served), "%q", name)
	}

	// A tag in the prefix decides the slot, so a stray brace after it does no harm.
	assert.NoError(t, cycle(t.Context(), locker(t, cluster, redlock.WithKeyPrefix("{app}:")), "invoice:}"))
	assertNoError(t, cluster.Primaries(), "CROSSSLOT")
}
