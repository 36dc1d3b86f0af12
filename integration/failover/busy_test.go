package failover_test

import (
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The old primary grants until the Sentinels name the new one, which by then has missed a release
// of each name. Each caller keeps the first lock that it has after that has happened.
func TestHoldsOnBusyNamesSurviveAPlannedSentinelFailover(t *testing.T) {
	t.Parallel()
	const names = 100
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 2, UsualPace: true})
	old, next := group.Members[0], group.Members[1]
	clients := []*redlock.Client{used(t, openGroup(t, group.SentinelAddrs())), used(t, openGroup(t, group.SentinelAddrs()))}
	rival := used(t, openGroup(t, group.SentinelAddrs()))
	nameOf := func(i int) string { return "busy-" + strconv.Itoa(i) }

	var (
		held       = make(rig.Held, names)
		keep, stop atomic.Bool
		callers    sync.WaitGroup
		ctx        = within(t, 2*time.Minute)
	)
	t.Cleanup(callers.Wait)
	for i := range held {
		callers.Go(func() {
			for turn := i; ; turn++ {
				lock, err := clients[turn%2].Lock(ctx, nameOf(i))
				if !assert.NoError(t, err) {
					return
				}
				time.Sleep(100 * ms)
				if keep.Load() {
					held[i] = lock
					return
				}
				assert.NotErrorIs(t, lock.Unlock(ctx), redlock.ErrLost)
			}
		})
	}
	// These go on through the switch, so that some releases meet a reclaim on its way.
	for i := names; i < names*3/2; i++ {
		callers.Go(func() {
			for !stop.Load() && ctx.Err() == nil {
				assert.NotErrorIs(t, clients[i%2].Do(ctx, nameOf(i), func(context.Context) error { time.Sleep(30 * ms); return nil }), redlock.ErrLost)
			}
		})
	}
	unreplicated := rig.Go(func() (count int) {
		defer keep.Store(true)
		for ctx.Err() == nil && next.Admin.Do(ctx, "role").Val().([]any)[0] != "master" {
			time.Sleep(20 * ms)
		}
		time.Sleep(300 * ms)
		for i := range names {
			if value := old.Admin.Get(ctx, nameOf(i)).Val(); value != "" && value != next.Admin.Get(ctx, nameOf(i)).Val() {
				count++
			}
		}
		return count
	})

	group.Failover()
	switched := time.Now()
	time.Sleep(2 * time.Second) // until then, the old primary may still grant
	stop.Store(true)
	pause := pauseSince(t, switched, map[string]*redlock.Client{"a running client": rival, "a new client": openGroup(t, group.SentinelAddrs())})
	callers.Wait()

	lacked := <-unreplicated
	t.Log("holds that the new primary lacked:", lacked)
	assert.Positive(t, lacked)
	assert.Less(t, pause, longestPause)
	require.False(t, slices.Contains(held, nil))
	held.AssertKept(t)
	for i, lock := range held {
		assert.ErrorIs(t, refusal(t, rival, nameOf(i)), redlock.ErrTaken)
		assert.NoError(t, lock.Unlock(ctx))
	}
}
