package integration_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// waitForMany has c wait for n names that holder takes first, and counts those that it gets.
func waitForMany(t *testing.T, c, holder *redlock.Client, n int) *atomic.Int64 {
	rig.Hold(t, holder, n, "other:", longTTL)
	var (
		served  atomic.Int64
		waiting sync.WaitGroup
	)
	t.Cleanup(waiting.Wait)
	for i := range n {
		waiting.Go(func() {
			if c.Do(t.Context(), fmt.Sprint("other:", i), func(context.Context) error { return nil }) == nil {
				served.Add(1)
			}
		})
	}
	return &served
}

// awaitLongPlaces waits until each node has this many places that last over 2 s more.
func awaitLongPlaces(t *testing.T, nodes rig.Set, places int64) {
	t.Helper()
	for _, n := range nodes {
		rig.Eventually(t, "long places", func() bool {
			beyond := -time.Now().Add(2100 * ms).UnixMilli()
			return n.Admin.ZCount(t.Context(), lineKey, "-inf", fmt.Sprint(beyond)).Val() == places
		})
	}
}

// These tests are not parallel: their load would hold up the renewals of tests with short TTLs.

func TestAnIdleWaiterKeepsItsTurnAheadOfALaterOne(t *testing.T) {
	nodes := rig.Start(t, 3)
	holder, crowded := rig.Locker(t, nodes.Addrs()), rig.Locker(t, nodes.Addrs())
	lock := holdEverywhere(t, holder, nodes, longTTL)
	waitForMany(t, crowded, holder, 600)
	waiters := newTurns(t)
	waiters.ask("idle", crowded)
	awaitLongPlaces(t, nodes, 1)
	waiters.ask("later", rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 2)
	for _, n := range nodes {
		assert.Greater(t, n.TTL(lineKey), 3*time.Second, "the later one has cut the line's life")
	}

	time.Sleep(4 * time.Second) // longer than the place was made to last
	require.NoError(t, lock.Unlock(t.Context()))

	assert.Equal(t, []string{"idle", "later"}, waiters.await())
}

func TestDeadWaitersWithLongPlacesHoldUpALiveOneForUnderThreeSeconds(t *testing.T) {
	for title, c := range map[string]struct{ held, asked []redlock.LockOption }{
		"after a release":      {},
		"beside other readers": {[]redlock.LockOption{redlock.WithShared()}, []redlock.LockOption{redlock.WithShared()}},
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			lock := mustLock(t, rig.Warm(t, rig.Locker(t, nodes.Addrs())), append(c.held, longTTL)...)
			nodes.AwaitHeld(name)
			for i := range 20 { // as clients that waited for 30,000 names would have left them
				place := fmt.Sprintf("dead%d:1:", i)
				nodes.Do("zadd", lineKey, i+1, place, -time.Now().Add(time.Minute).UnixMilli(), "~"+place)
			}
			nodes.Do("pexpire", lineKey, 60_000)
			live := newTurns(t)

			took := rig.Timed(func() {
				live.ask("live", rig.Locker(t, nodes.Addrs()), c.asked...)
				if c.held == nil {
					require.NoError(t, lock.Unlock(t.Context()))
				}
				live.await()
			})

			assert.Less(t, took, 3*time.Second)
		})
	}
}

func TestIdleWaitersMakeNoAttemptsAndNoticeASilentRelease(t *testing.T) {
	for title, start := range map[string]func(*testing.T) (rig.Set, *redlock.Client){
		"5 ms away": func(t *testing.T) (rig.Set, *redlock.Client) {
			nodes := rig.Start(t, 3)
			return nodes, nodes.Distant(1, 5*ms)[0]
		},
		"cluster": func(t *testing.T) (rig.Set, *redlock.Client) {
			cluster := rig.StartCluster(t, rig.ClusterConfig{})
			return cluster.Primaries(), rig.New(t, []redis.UniversalClient{cluster.Client()})
		},
	} {
		t.Run(title, func(t *testing.T) {
			const names = 100
			servers, c := start(t)
			served := waitForMany(t, c, rig.Warm(t, c), names)

			rig.Eventually(t, "a second without an attempt", func() bool {
				before := servers[0].Calls("zcount")
				time.Sleep(time.Second)
				return before > 0 && servers[0].Calls("zcount") == before
			})
			require.Zero(t, served.Load())
			servers.Do("flushall")

			rig.Eventually(t, "every waiter to be served", func() bool { return served.Load() == names })
		})
	}
}
