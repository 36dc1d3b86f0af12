package pace_test

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestACostlyCallUsesAllOfItsEventsOrNone(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := nodes.Client(t), nodes.Client(t)
		_, err := pace.Try(t.Context(), a, "api", burstOf5, pace.WithCost(3))
		require.NoError(t, err)
		retryAfter, err := pace.Try(t.Context(), b, "api", burstOf5, pace.WithCost(4))
		require.ErrorIs(t, err, pace.ErrLimited)
		assert.InDelta(t, 2, retryAfter.Seconds(), 0.01)
		assert.Equal(t, 2, admitted(t, 5, burstOf5, b, a))

		start := time.Now()
		require.NoError(t, pace.Wait(t.Context(), a, "api", burstOf5, pace.WithCost(5)))
		assert.InDelta(t, 5, time.Since(start).Seconds(), 0.01)
		assert.Zero(t, admitted(t, 1, burstOf5, b))
	})
}

func TestCheapCallsDoNotStarveACostlyOne(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		limit, busy := pace.Limit{Events: 4, Per: time.Second, Burst: 20}, nodes.Client(t)
		ctx, stop := context.WithCancel(t.Context())
		var cheap sync.WaitGroup
		cheap.Go(func() {
			for pace.Wait(ctx, busy, "api", limit) == nil {
				continue
			}
		})
		time.Sleep(time.Second)
		assert.NoError(t, pace.Wait(within(t, 10*time.Second), nodes.Client(t), "api", limit, pace.WithCost(20)))
		stop()
		cheap.Wait()
	})
}

func TestACostOutsideTheBurstIsInvalid(t *testing.T) {
	c := redlocktest.New(t, 1).Client(t)
	for _, cost := range []int{0, -1, 6} {
		err := pace.Wait(t.Context(), c, "api", burstOf5, pace.WithCost(cost))
		assert.ErrorIs(t, err, redlock.ErrInvalid)
		assert.ErrorContains(t, err, "from 1 to the burst, which is 5")
		_, err = pace.Middleware(c, user, burstOf5, pace.WithCost(cost))
		assert.ErrorIs(t, err, redlock.ErrInvalid)
	}
}

func TestFailOpenAdmitsOnlyWhileTheNodesCannotDecide(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var log strings.Builder
		c := nodes.Client(t, redlock.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		try := func() error {
			_, err := pace.Try(t.Context(), c, "api", sixAMinute, pace.WithFailOpen())
			return err
		}
		require.NoError(t, try())
		require.ErrorIs(t, try(), pace.ErrLimited)
		time.Sleep(2 * time.Second)
		end := nodes.Outage()
		for range 20 {
			require.NoError(t, try())
		}
		require.NoError(t, pace.Wait(t.Context(), c, "other", sixAMinute, pace.WithFailOpen()))
		require.Error(t, pace.Wait(within(t, 0), c, "other", sixAMinute, pace.WithFailOpen()))
		end()
		time.Sleep(time.Second)
		require.ErrorIs(t, try(), pace.ErrLimited)
		require.NoError(t, c.Close())
		assert.Equal(t, 1, strings.Count(log.String(), "admitted without a limit"))
	})
}

var hundredADay = pace.Limit{Events: 100, Per: 24 * time.Hour, Burst: 100}

func TestEveryUseIsPutBackThoughTheEndOfAStretchWasGivenBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 1)
		c := nodes.Client(t)
		var tries sync.WaitGroup
		for range 4 {
			tries.Go(func() { _, _ = pace.Try(t.Context(), c, "api", hundredADay, pace.WithCost(30)) })
		}
		tries.Wait()
		time.Sleep(2 * time.Second)
		require.Equal(t, 10, admitted(t, 11, hundredADay, c))
		nodes.Restart(0)
		time.Sleep(15 * time.Second)
		assert.Zero(t, admitted(t, 1, hundredADay, nodes.Client(t)))
	})
}

func TestACostlyWaitHoldsUpNoTryAndLeavesNothingBooked(t *testing.T) {
	for title, end := range map[string]func(*redlocktest.Nodes, *redlock.Client, context.CancelFunc){
		"its client is closed": func(_ *redlocktest.Nodes, c *redlock.Client, _ context.CancelFunc) { _ = c.Close() },
		"it is cancelled after a restart": func(nodes *redlocktest.Nodes, _ *redlock.Client, cancel context.CancelFunc) {
			nodes.Restart(0)
			time.Sleep(15 * time.Second)
			cancel()
		},
	} {
		onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
			c := nodes.Client(t)
			require.NoError(t, pace.Wait(t.Context(), c, "api", hundredADay, pace.WithCost(60)))
			for _, ctx := range []context.Context{within(t, 5*time.Second), t.Context()} {
				ctx, cancel := context.WithCancel(ctx)
				var wait sync.WaitGroup
				wait.Go(func() { assert.Error(t, pace.Wait(ctx, c, "api", hundredADay, pace.WithCost(100))) })
				time.Sleep(time.Second)
				start := time.Now()
				assert.Zero(t, admitted(t, 1, hundredADay, c))
				assert.Zero(t, time.Since(start))
				if _, endsByItself := ctx.Deadline(); !endsByItself {
					end(nodes, c, cancel)
				}
				wait.Wait()
				cancel()
			}
			time.Sleep(time.Second)
			assert.Equal(t, 40, admitted(t, 41, hundredADay, nodes.Client(t)), title)
		})
	}
}
