package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	ms = time.Millisecond

	// ttl is short enough to outlast, and long enough for a busy machine to renew.
	ttl = 3 * time.Second
)

var (
	shortTTL = redlock.WithTTL(ttl)

	// shortHorizon is for tests that wait out a grace, and are not about its length.
	shortHorizon = redlock.WithHorizon(ttl)

	// longTTL outlasts every test.
	longTTL = redlock.WithTTL(10 * time.Minute)

	// patient keeps a busy machine from looking like a silent shard.
	patient = redlock.WithNodeTimeout(2 * time.Second)
)

func TestMain(m *testing.M) { rig.Main(m) }

// together runs all the cases at once. They sleep most of the time, so it would be
// a waste for each to take one of the places that -parallel allows.
func together[C any](t *testing.T, cases map[string]C, test func(*testing.T, C)) {
	var running sync.WaitGroup
	for label, c := range cases {
		running.Go(func() { t.Run(label, func(t *testing.T) { test(t, c) }) })
	}
	running.Wait()
}

// connect gives New a ClusterClient. Without seeds, that knows every primary.
func connect(t *testing.T, cluster *rig.Cluster, seeds []string, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return rig.New(t, []redis.UniversalClient{cluster.Client(seeds...)}, opts...)
}

// locker returns a patient client of a Cluster.
func locker(t *testing.T, cluster *rig.Cluster, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return connect(t, cluster, nil, append([]redlock.Option{patient}, opts...)...)
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// mustLock waits for a lock.
func mustLock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.Lock(within(t, 2*rig.Patience), name, opts...)
	require.NoError(t, err, name)
	return lock
}

// mustTryLock gets a lock at the first attempt.
func mustTryLock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.TryLock(t.Context(), name, opts...)
	require.NoError(t, err, name)
	return lock
}

func holdAll(t *testing.T, c *redlock.Client, names []string, opts ...redlock.LockOption) (held rig.Held) {
	t.Helper()
	for _, name := range names {
		held = append(held, mustTryLock(t, c, name, opts...))
	}
	return held
}

func mustFence(t *testing.T, lock *redlock.Lock) int64 {
	t.Helper()
	token, err := lock.Fence(t.Context())
	require.NoError(t, err)
	return token
}

// refusal returns the error of a TryLock that must fail.
func refusal(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) error {
	t.Helper()
	_, err := c.TryLock(t.Context(), name, opts...)
	require.ErrorIs(t, err, redlock.ErrNotAcquired, "a second holder of %s", name)
	return err
}

// requireShutOut has rival ask for each name again and again, for d.
func requireShutOut(t *testing.T, rival *redlock.Client, d time.Duration, names ...string) {
	t.Helper()
	for start := time.Now(); time.Since(start) < d; time.Sleep(100 * ms) {
		for _, name := range names {
			_ = refusal(t, rival, name, shortTTL)
		}
	}
}

// queue has c wait for a name, and returns once c is in its line. The channel
// reports when c has had the lock and released it.
func queue(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) <-chan error {
	t.Helper()
	served := rig.Go(func() error { return c.Do(t.Context(), name, nothing, opts...) })
	rig.Eventually(t, "a waiter for "+name, func() bool {
		status, err := c.Inspect(t.Context(), name)
		return err == nil && status.Waiting == 1
	})
	return served
}

func nothing(context.Context) error { return nil }

// cycle takes a lock at the first attempt, and takes it through its life.
func cycle(ctx context.Context, c *redlock.Client, name string, opts ...redlock.LockOption) error {
	lock, err := c.TryLock(ctx, name, opts...)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return errors.Join(lock.Extend(ctx), lock.Unlock(ctx))
}

// spread returns n names on each of the shards.
func spread(shards []*rig.Shard, prefix string, n int) (names []string) {
	for _, shard := range shards {
		names = append(names, shard.Names(prefix, n)...)
	}
	return names
}

// requireEveryShardWorks holds, contests, waits for, lists and releases a name on each shard.
func requireEveryShardWorks(t *testing.T, cluster *rig.Cluster, a, b *redlock.Client) {
	t.Helper()
	for _, shard := range cluster.Shards {
		name := shard.Name("app:each")
		lock := mustLock(t, a, name, longTTL)
		assert.NotEmpty(t, shard.Primary.Get(name))
		assert.Positive(t, mustFence(t, lock))
		assert.ErrorIs(t, refusal(t, b, name), redlock.ErrTaken)

		listed, err := b.List(t.Context(), "app:each")
		require.NoError(t, err)
		assert.Equal(t, []string{name}, listed)

		served := queue(t, b, name)
		require.NoError(t, lock.Extend(t.Context()))
		require.NoError(t, lock.Unlock(t.Context()))
		require.NoError(t, rig.Receive(t, "the waiter's turn", served))
	}
}

// assertNoError fails if a server has sent an error with this code.
func assertNoError(t *testing.T, nodes rig.Set, code string) {
	t.Helper()
	for _, n := range nodes {
		assert.Empty(t, n.Info("errorstat_"+code), "%s replies from %s", code, n.Addr())
	}
}

// awaitPrimary waits until a member has heard that the primary of some slots is at addr.
func awaitPrimary(t *testing.T, member *rig.Node, addr string) {
	t.Helper()
	rig.Eventually(t, "the news of "+addr, func() bool {
		ranges := member.Admin.ClusterSlots(t.Context()).Val() //nolint:staticcheck // It lists each primary first.
		return slices.ContainsFunc(ranges, func(r redis.ClusterSlot) bool { return r.Nodes[0].Addr == addr })
	})
}
