package redlocktest_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func bubble(t *testing.T, name string, test func(*testing.T, *redlocktest.Nodes)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) { test(t, redlocktest.New(t, 3)) })
	})
}

func hold(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.TryLock(t.Context(), name, opts...)
	require.NoError(t, err)
	synctest.Wait()
	return lock
}

func assertTaken(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) {
	t.Helper()
	_, err := c.TryLock(t.Context(), name, opts...)
	assert.ErrorIs(t, err, redlock.ErrTaken)
}

func TestEveryKindWorksInABubble(t *testing.T) {
	bubble(t, "shared", func(t *testing.T, nodes *redlocktest.Nodes) {
		hold(t, nodes.Client(t), "x", redlock.WithShared())
		hold(t, nodes.Client(t), "x", redlock.WithShared())
		time.Sleep(time.Minute)
		assertTaken(t, nodes.Client(t), "x")
	})
	bubble(t, "permits", func(t *testing.T, nodes *redlocktest.Nodes) {
		two := redlock.WithPermits(2)
		first := hold(t, nodes.Client(t), "x", two)
		hold(t, nodes.Client(t), "x", two)
		time.Sleep(time.Minute)
		assertTaken(t, nodes.Client(t), "x", two)
		require.NoError(t, first.Unlock(t.Context()))
		synctest.Wait()
		hold(t, nodes.Client(t), "x", two)
	})
	bubble(t, "several names", func(t *testing.T, nodes *redlocktest.Nodes) {
		client := nodes.Client(t)
		lock, err := client.LockAll(t.Context(), []string{"x", "y"})
		require.NoError(t, err)
		time.Sleep(time.Minute)
		assertTaken(t, nodes.Client(t), "x")
		assertTaken(t, nodes.Client(t), "y")
		assert.NoError(t, redlocktest.Lose(lock.Context(), client, "y"))
	})
	bubble(t, "minimum hold", func(t *testing.T, nodes *redlocktest.Nodes) {
		start := time.Now()
		require.NoError(t, hold(t, nodes.Client(t), "x", redlock.WithMinHold(time.Minute)).Unlock(t.Context()))
		_, err := nodes.Client(t).Lock(t.Context(), "x")
		require.NoError(t, err)
		assert.WithinRange(t, time.Now(), start.Add(time.Minute), start.Add(62*time.Second))
	})
	bubble(t, "maximum hold", func(t *testing.T, nodes *redlocktest.Nodes) {
		ctx := hold(t, nodes.Client(t), "x", redlock.WithMaxHold(time.Minute)).Context()
		<-ctx.Done()
		assert.ErrorIs(t, context.Cause(ctx), redlock.ErrMaxHold)
	})
	bubble(t, "re-entry", func(t *testing.T, nodes *redlocktest.Nodes) {
		client := nodes.Client(t)
		inner, err := client.Lock(hold(t, client, "x").Context(), "x", redlock.WithReentry())
		require.NoError(t, err)
		require.NoError(t, inner.Unlock(t.Context()))
		assertTaken(t, nodes.Client(t), "x")
	})
}

func TestEveryOtherFeatureWorksInABubble(t *testing.T) {
	bubble(t, "line", func(t *testing.T, nodes *redlocktest.Nodes) {
		first := hold(t, nodes.Client(t), "x")
		turns := make(chan int, 4)
		var waiters sync.WaitGroup
		for i := range cap(turns) {
			client := nodes.Client(t)
			waiters.Go(func() {
				assert.NoError(t, client.Do(t.Context(), "x", func(context.Context) error { turns <- i; return nil }))
			})
			time.Sleep(time.Second)
		}
		status, err := nodes.Client(t).Inspect(t.Context(), "x")
		require.NoError(t, err)
		assert.Equal(t, 4, status.Waiting)
		require.NoError(t, first.Unlock(t.Context()))
		waiters.Wait()
		assert.Equal(t, []int{0, 1, 2, 3}, []int{<-turns, <-turns, <-turns, <-turns})
	})
	bubble(t, "fencing", func(t *testing.T, nodes *redlocktest.Nodes) {
		var last int64
		for range 3 { // all at one instant of the bubble's clock
			lock := hold(t, nodes.Client(t), "x")
			token, err := lock.Fence(t.Context())
			require.NoError(t, err)
			assert.Greater(t, token, last)
			last = token
			require.NoError(t, lock.Unlock(t.Context()))
			synctest.Wait()
		}
	})
	bubble(t, "job", func(t *testing.T, nodes *redlocktest.Nodes) {
		for _, want := range []job.Outcome{job.Ran, job.AlreadyDone, job.Ran} {
			tick := job.Tick(time.Now(), time.Hour, nil)
			outcome, err := job.Once(t.Context(), nodes.Client(t), "x", tick, func(context.Context) error { return nil })
			require.NoError(t, err)
			assert.Equal(t, want, outcome)
			time.Sleep(40 * time.Minute)
		}
	})
	bubble(t, "election", func(t *testing.T, nodes *redlocktest.Nodes) {
		var candidates sync.WaitGroup
		for _, label := range []string{"a", "b"} {
			client := nodes.Client(t)
			candidates.Go(func() {
				lead := func(context.Context, int64) error { time.Sleep(time.Minute); return nil }
				assert.NoError(t, election.Run(t.Context(), client, "x", lead, redlock.WithLabel(label)))
			})
			time.Sleep(time.Second)
		}
		for _, want := range []string{"a", "b"} {
			leader, err := election.Leader(t.Context(), nodes.Client(t), "x")
			assert.NoError(t, err)
			assert.Equal(t, want, leader)
			time.Sleep(time.Minute)
		}
		candidates.Wait()
	})
	bubble(t, "list, inspect and force release", func(t *testing.T, nodes *redlocktest.Nodes) {
		client, operator := nodes.Client(t), nodes.Client(t)
		lock := hold(t, client, "order:1", redlock.WithLabel("worker"))
		hold(t, client, "order:2", redlock.WithShared())
		hold(t, client, "user:1")
		names, err := operator.List(t.Context(), "order:")
		require.NoError(t, err)
		assert.Equal(t, []string{"order:1", "order:2"}, names)

		status, err := operator.Inspect(t.Context(), "order:1")
		require.NoError(t, err)
		require.Len(t, status.Holds, 1)
		assert.Equal(t, "worker", status.Holds[0].Label)
		require.NoError(t, operator.ForceRelease(t.Context(), status.Holds[0]))
		time.Sleep(5 * time.Second)
		assert.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrForced)
	})
	bubble(t, "hand-over", func(t *testing.T, nodes *redlocktest.Nodes) {
		handle, err := hold(t, nodes.Client(t), "x").Detach()
		require.NoError(t, err)
		lock, err := nodes.Client(t).Resume(t.Context(), handle)
		require.NoError(t, err)
		time.Sleep(time.Minute)
		assertTaken(t, nodes.Client(t), "x")
		assert.NoError(t, lock.Unlock(t.Context()))
	})
	bubble(t, "health", func(t *testing.T, nodes *redlocktest.Nodes) {
		client := nodes.Client(t)
		assert.Equal(t, 1, client.Health(t.Context()).Spare)
		nodes.Stop(0)
		nodes.Restart(1)
		health := client.Health(t.Context())
		assert.False(t, health.Nodes[0].Reachable)
		assert.True(t, health.Nodes[1].Young)
		assert.Empty(t, health.Nodes[2].Warnings)
		assert.Equal(t, -1, health.Spare)
	})
	bubble(t, "shutdown", func(t *testing.T, nodes *redlocktest.Nodes) {
		client, start := nodes.Client(t), time.Now()
		lock := hold(t, client, "x")
		time.AfterFunc(time.Minute, func() { _ = lock.Unlock(t.Context()) })
		require.NoError(t, client.Shutdown(t.Context()))
		assert.GreaterOrEqual(t, time.Since(start), time.Minute)
		hold(t, nodes.Client(t), "x")
	})
}
