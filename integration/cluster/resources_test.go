package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestManyCallersTakeTurnsOverFewConnections(t *testing.T) {
	t.Parallel()
	const callers, turns = 300, 4
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	cluster.Nodes().Do("config", "resetstat")
	clients := []*redlock.Client{locker(t, cluster), rig.Open(t, cluster.Addrs()[:1], patient)}
	names := spread(cluster.Shards, "shared", 15)
	inside, tokens := make([]atomic.Int64, len(names)), make([]atomic.Int64, len(names))

	ctx := within(t, 3*rig.Patience)
	var group errgroup.Group
	for caller := range callers {
		i := caller % len(names)
		work := func(ctx context.Context) error {
			defer inside[i].Add(-1)
			if inside[i].Add(1) > 1 {
				return errors.New("a second holder of " + names[i])
			}
			lock, _ := redlock.FromContext(ctx, names[i])
			token, err := lock.Fence(ctx)
			if err == nil && tokens[i].Swap(token) >= token {
				return errors.New("a token of " + names[i] + " did not rise")
			}
			return err
		}
		group.Go(func() (err error) {
			for turn := 0; turn < turns && err == nil; turn++ {
				err = clients[caller%len(clients)].Do(ctx, names[i], work)
			}
			return err
		})
	}
	require.NoError(t, group.Wait())
	for _, n := range cluster.Nodes() {
		assert.Less(t, n.Stat("total_connections_received"), 30)
	}
}

// It counts the process's goroutines, so it is not parallel.
func TestCloseLeavesNoGoroutineAndNoConnection(t *testing.T) {
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	frozen := cluster.Shards[2]
	before := goleak.IgnoreCurrent()
	connections := map[*rig.Node]int{}
	for _, n := range cluster.Nodes() {
		connections[n] = n.Stat("connected_clients")
	}

	own := cluster.Client()
	byNew := rig.New(t, []redis.UniversalClient{own}, patient)
	byOpen := rig.Open(t, cluster.Addrs()[:1], patient)
	var waiters []<-chan error
	for _, shard := range cluster.Shards {
		names := shard.Names("held", 2)
		mustTryLock(t, byNew, names[0], shortTTL)
		mustTryLock(t, byOpen, names[1], shortTTL)
		waiters = append(waiters, queue(t, byOpen, names[0]), queue(t, byNew, names[1]))
	}
	frozen.Primary.Freeze()

	for _, c := range []*redlock.Client{byNew, byOpen} {
		assert.Less(t, rig.Timed(func() { _ = c.Close() }), 2*time.Second)
	}
	for _, waiter := range waiters {
		assert.ErrorIs(t, rig.Receive(t, "a wait to end", waiter), redlock.ErrClosed)
	}
	frozen.Primary.Thaw()
	require.NoError(t, own.Ping(t.Context()).Err(), "the caller's client stays open")
	require.NoError(t, own.Close())

	for n, count := range connections {
		rig.Eventually(t, "the connections to "+n.Addr()+" to close", func() bool { return n.Stat("connected_clients") <= count })
	}
	// go-redis's redial loop sleeps on after Close, for longer than goleak waits.
	for deadline := time.Now().Add(rig.Patience); goleak.Find(before) != nil && time.Now().Before(deadline); {
		time.Sleep(100 * ms)
	}
	goleak.VerifyNone(t, before)
}
