package integration_test

import (
	"errors"
	"fmt"
	"runtime"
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

// The tests in this file count the process's goroutines, so they are not parallel.

func liveHeap() int {
	runtime.GC()
	runtime.GC() // the second empties the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestFreshSetWithOneFrozenAndOneDeadNodeWorksAtTheMajoritysSpeed(t *testing.T) {
	nodes := rig.Start(t, 5)
	nodes[0].Freeze()
	nodes[1].Kill()
	clients := rig.Clients(t, nodes.Addrs(), redis.Options{})
	c := rig.New(t, clients)
	cycle := func(name string) error {
		lock, err := c.TryLock(t.Context(), name)
		if err != nil {
			return err
		}
		return errors.Join(lock.Extend(t.Context()), lock.Unlock(t.Context()))
	}
	load := func(batch int) {
		var group errgroup.Group
		group.SetLimit(16)
		for i := range 1500 {
			// Long names make anything that is kept for each lock show in the heap.
			group.Go(func() error { return cycle(fmt.Sprintf("%d-%01000d", batch, i)) })
		}
		require.NoError(t, group.Wait())
	}

	// The restart rule may wait one node time-out for the silent node, once.
	require.NoError(t, cycle(name))
	took := rig.Timed(func() {
		for range 50 {
			require.NoError(t, cycle(name))
		}
	})
	assert.Less(t, took, 3*time.Second, "waiting for the frozen node would take 75 s")

	load(0)
	goroutines, heap := runtime.NumGoroutine(), liveHeap()
	load(1)
	load(2)
	assert.Less(t, runtime.NumGoroutine(), goroutines+50)
	assert.Less(t, liveHeap(), heap+1<<20, "keeping the 3,000 names would take 3 MB")

	nodes[0].Thaw()
	for _, n := range append(rig.Set{nodes[0]}, nodes[2:]...) {
		assert.Less(t, n.Stat("total_connections_received"), 50)
	}
}

func TestUnlockRacingARenewalLeavesNothingBehind(t *testing.T) {
	const ttl = 2400 * ms
	nodes := rig.Start(t, 3)
	c := rig.Warm(t, rig.Locker(t, nodes.Addrs()))
	goroutines := runtime.NumGoroutine()

	var group errgroup.Group
	for i := range 500 {
		time.Sleep(ms)
		group.Go(func() error {
			key, start := fmt.Sprint(name, i), time.Now()
			lock, err := c.TryLock(t.Context(), key, redlock.WithTTL(ttl))
			if err != nil {
				return err
			}
			// A missing key makes the renewal write, which is the harder race.
			if err := nodes[0].Admin.Del(t.Context(), key).Err(); err != nil {
				return err
			}
			// Sweep from 2 ms before the watchdog's renewal to 2 ms after.
			time.Sleep(time.Until(start.Add(ttl/3 + time.Duration(i-250)*8*time.Microsecond)))
			if i%2 == 0 {
				group.Go(func() error {
					if err := lock.Extend(t.Context()); !errors.Is(err, redlock.ErrLost) {
						return err
					}
					return nil // Unlock came first
				})
			}
			return lock.Unlock(t.Context())
		})
	}
	require.NoError(t, group.Wait())

	nodes.AwaitEmpty()
	time.Sleep(200 * ms) // for requests that were already on their way
	scripts := nodes[1].Calls("eval", "evalsha")
	time.Sleep(ttl / 2)
	assert.Equal(t, scripts, nodes[1].Calls("eval", "evalsha"), "a renewal is still running")
	for _, n := range nodes {
		assert.Empty(t, n.Keys())
		assert.Zero(t, n.Stat("expired_keys"), "keys were left to expire")
	}
	assert.Less(t, runtime.NumGoroutine(), goroutines+50)
}

func TestCloseStopsEveryGoroutineOfAnOpenedClient(t *testing.T) {
	nodes := rig.Start(t, 3)
	before := goleak.IgnoreCurrent()
	c := rig.Warm(t, rig.Open(t, nodes.Addrs()))
	nodes[0].Freeze()
	mustLock(t, c, longTTL)

	require.NoError(t, c.Close())

	goleak.VerifyNone(t, before)
	rig.Eventually(t, "its connections to close", func() bool { return nodes[1].Stat("connected_clients") == 1 })
}
