package job_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// Every release must read what this test pins, so its literals never change.
func TestFormat1(t *testing.T) {
	synctest.Test(t, func(t *testing.T) { // the clock starts at 946684800 s
		node := memnode.New()
		defer node.Close()
		c, err := redlock.New([]redis.UniversalClient{node.Client()}, redlock.WithDefaults(redlock.WithLabel("me")))
		require.NoError(t, err)
		defer func() { assert.NoError(t, c.Close()) }()
		_, err = job.Once(t.Context(), c, "d", time.UnixMilli(5000), succeed)
		require.NoError(t, err)

		ticks, err := node.Miniredis().SortedSet("d{d}:ticks~redlock")
		require.NoError(t, err)
		assert.Equal(t, map[string]float64{"5000": 5000}, ticks)
		runs, err := node.Miniredis().ZMembers("d{d}:runs~redlock")
		require.NoError(t, err)
		require.Len(t, runs, 1)
		assert.Regexp(t, `^rl1 \w+ [0-9a-f]{16} succeeded 5000 9466848\d{8} 0 2\nme$`, runs[0])
	})
}

func TestATickIsRememberedForEightDays(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		first := nodes.Client(t)
		fire(t, first, job.Ran, tick(1))
		require.NoError(t, first.Close())
		time.Sleep(8*24*time.Hour - time.Minute)
		c := nodes.Client(t)
		fire(t, c, job.AlreadyDone, tick(1))
		time.Sleep(2 * time.Minute)
		fire(t, c, job.Ran, tick(1))
	})
}

func TestARunUnderAnOuterLockDoesNotRestartItsMaximumHold(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		outer, err := c.Lock(t.Context(), name, redlock.WithMaxHold(3*time.Second))
		require.NoError(t, err)
		acquired := time.Now()
		time.Sleep(2 * time.Second)
		outcome, _ := job.Once(outer.Context(), c, name, tick(1), func(ctx context.Context) error {
			<-ctx.Done()
			return ctx.Err()
		}, job.WithLockOptions(redlock.WithReentry()))
		assert.Equal(t, job.Ran, outcome)
		assert.Equal(t, 3*time.Second, time.Since(acquired))
	})
}
