package redlocktest_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func countReclaims(n *atomic.Int64) redlock.Option {
	return redlock.WithHooks(redlock.Hooks{Reclaim: func([]string, string) { n.Add(1) }})
}

func TestAFailoverHasAGraceInWhichHoldersReclaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reclaims atomic.Int64
		nodes := redlocktest.New(t, 1)
		lock, rival := hold(t, nodes.Client(t, countReclaims(&reclaims)), "report"), nodes.Client(t)
		synctest.Wait()
		nodes.Failover(0)

		_, err := rival.TryLock(t.Context(), "report")
		require.ErrorIs(t, err, redlock.ErrNoQuorum)
		time.Sleep(time.Second)
		synctest.Wait()
		require.EqualValues(t, 1, reclaims.Load())
		_, err = rival.TryLock(t.Context(), "other")
		require.ErrorContains(t, err, "grants nothing new")

		time.Sleep(15 * time.Second)
		hold(t, rival, "other")
		assertTaken(t, rival, "report")
		assert.NoError(t, lock.Extend(t.Context()))
	})
}

func TestARestartIsLikeARealServers(t *testing.T) {
	bubble(t, "all three nodes", func(t *testing.T, nodes *redlocktest.Nodes) {
		var reclaims atomic.Int64
		client := nodes.Client(t, countReclaims(&reclaims))
		lock, start := hold(t, client, "report"), time.Now()
		synctest.Wait()
		for i := range 3 {
			nodes.Restart(i)
		}

		_, err := client.Lock(t.Context(), "other")
		require.NoError(t, err)
		assert.WithinRange(t, time.Now(), start.Add(10*time.Second), start.Add(11*time.Second))
		assert.NoError(t, context.Cause(lock.Context()))
		assert.EqualValues(t, 3, reclaims.Load())
	})
}
