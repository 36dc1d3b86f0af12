package redlockgocron_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	redlockgocron "github.com/goredlock/go-redlock/contrib/gocron"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestARunLearnsOfALossAndLeavesTheNextRunAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := redlocktest.New(t, 3).Client(t)
		locker := must(redlockgocron.NewLocker(client, time.Second))
		first := must(locker.Lock(t.Context(), "report"))
		require.NoError(t, redlocktest.Lose(locker.Context("report"), client, "report"))
		require.ErrorIs(t, context.Cause(locker.Context("report")), redlock.ErrLost)

		time.Sleep(time.Minute)
		second := must(locker.Lock(t.Context(), "report"))
		require.ErrorIs(t, first.Unlock(t.Context()), redlock.ErrLost)
		require.NoError(t, locker.Context("report").Err())
		require.NoError(t, second.Unlock(t.Context()))
		assert.ErrorIs(t, context.Cause(locker.Context("report")), redlock.ErrNotAcquired)
	})
}

func TestAStoppedJobKeepsItsLockUntilItReturns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		locker := must(redlockgocron.NewLocker(redlocktest.New(t, 3).Client(t), time.Second))
		ctx, stop := context.WithCancel(t.Context())
		run := must(locker.Lock(ctx, "report"))
		stop()
		time.Sleep(time.Minute)
		require.ErrorIs(t, locker.Context("report").Err(), context.Canceled)
		_, err := locker.Lock(t.Context(), "report")
		require.ErrorIs(t, err, redlock.ErrTaken)
		assert.NoError(t, run.Unlock(t.Context()))
	})
}

func TestALockerNeedsAMinimumHold(t *testing.T) {
	_, err := redlockgocron.NewLocker(redlocktest.New(t, 1).Client(t), 0)
	assert.ErrorIs(t, err, redlock.ErrInvalid)
}

func TestALeaderLearnsOfALossAndCanLeadAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		client := nodes.Client(t)
		a, b := redlockgocron.NewElector(client, "scheduler"), redlockgocron.NewElector(nodes.Client(t), "scheduler")
		var due sync.WaitGroup
		for range 5 {
			due.Go(func() { assert.NoError(t, a.IsLeader(t.Context()), "jobs that are due together all run") })
		}
		due.Wait()
		require.ErrorIs(t, b.IsLeader(t.Context()), redlock.ErrTaken)
		require.Error(t, b.Context().Err())

		term := a.Context()
		require.NoError(t, redlocktest.Lose(term, client, "scheduler"))
		require.ErrorIs(t, context.Cause(term), redlock.ErrLost)
		require.ErrorIs(t, b.IsLeader(t.Context()), redlock.ErrTaken, "the old leader's jobs may still be running")
		time.Sleep(10*time.Second + time.Millisecond)
		require.NoError(t, b.IsLeader(t.Context()))
		require.ErrorIs(t, a.IsLeader(t.Context()), redlock.ErrTaken)

		require.NoError(t, b.Close())
		require.ErrorIs(t, b.IsLeader(t.Context()), redlock.ErrClosed)
		synctest.Wait()
		require.NoError(t, a.IsLeader(t.Context()))
		assert.NoError(t, a.Context().Err())
	})
}
