package job_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
	"github.com/goredlock/go-redlock/scripts"
)

func history(t *testing.T, c *redlock.Client) []job.Run {
	t.Helper()
	runs, err := job.History(t.Context(), c, name)
	require.NoError(t, err)
	return runs
}

// states gives each run as its tick's minute and its state.
func states(t *testing.T, c *redlock.Client) (all []string) {
	t.Helper()
	for _, r := range history(t, c) {
		all = append(all, fmt.Sprint(r.Tick.Minute(), " ", r.State))
	}
	return all
}

func failWith(t *testing.T, c *redlock.Client, tick time.Time, result error) {
	t.Helper()
	_, err := job.Once(t.Context(), c, name, tick, func(context.Context) error { return result })
	require.ErrorIs(t, err, result)
	synctest.Wait()
}

func TestHistoryTellsWhoRanWhenAndHowItWent(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, start := nodes.Client(t), time.Now().UTC()
		assert.Empty(t, history(t, c))
		const label, text = "host 1:\n\xff", "rl1 %d\x00\n]] \x1b[2J"
		runFor(t, c, 3*time.Second, errors.New(text), job.WithLockOptions(redlock.WithLabel(label)))
		assert.Equal(t, []job.Run{{Tick: tick(1), Started: start, Label: label, State: redlock.RunRunning}}, history(t, c))
		time.Sleep(4 * time.Second)
		fire(t, c, job.Ran, tick(1), job.WithLockOptions(redlock.WithLabel("b")))
		fire(t, c, job.AlreadyDone, tick(1))
		assert.Equal(t, []job.Run{
			{Tick: tick(1), Started: start.Add(4 * time.Second), Label: "b", State: redlock.RunSucceeded},
			{Tick: tick(1), Started: start, Took: 3 * time.Second, Label: label, Error: text, State: redlock.RunFailed},
		}, history(t, c))
	})
}

func TestHistoryIsInTheOrderOfTheRunsWhateverTheClock(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) { // whose clock stands still here
		c := nodes.Client(t)
		failWith(t, c, tick(3), errors.New(""))
		fire(t, c, job.Ran, tick(1))
		assert.Panics(t, func() {
			_, _ = job.Once(t.Context(), c, name, tick(2), func(context.Context) error { panic(errWork) })
		})
		fire(t, c, job.Ran, tick(0))
		assert.Equal(t, []string{"0 succeeded", "2 failed", "1 succeeded", "3 failed"}, states(t, c))
		assert.Contains(t, history(t, c)[1].Error, "panicked")
	})
}

func TestADeadRunIsToldFromOneUnderWay(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, runner := nodes.Client(t), nodes.Client(t)
		runFor(t, runner, time.Hour, nil)
		time.Sleep(2 * ttl)
		assert.Equal(t, []string{"1 running"}, states(t, c))
		die(t, runner)
		time.Sleep(ttl)
		assert.Equal(t, []string{"1 died"}, states(t, c))
		assert.Contains(t, history(t, c)[0].Error, "died")
		runFor(t, c, time.Hour, nil) // with the same label
		assert.Equal(t, []string{"1 running", "1 died"}, states(t, c))
	})
}

func TestARunThatLostItsLockSaysSo(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		_, err := job.Once(t.Context(), c, name, tick(1), func(ctx context.Context) error {
			require.NoError(t, redlocktest.Lose(ctx, c, name))
			return ctx.Err()
		})
		require.ErrorIs(t, err, redlock.ErrLost)
		assert.Contains(t, history(t, c)[0].Error, redlock.ErrForced.Error())
	})
}

func TestARunDoesNotStartIfItsLockIsLostWhileTheStartIsStored(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 200 * time.Millisecond
		node := memnode.New()
		defer node.Close()
		node.Miniredis().Server().SetPreHook(func(_ *server.Peer, _ string, args ...string) bool {
			if slices.Contains(args, scripts.SideKey(name, "runs")) {
				time.Sleep(ttl) // the renewal waits behind it
			}
			return false
		})
		link := node.Client()
		defer func() { assert.NoError(t, link.Close()) }()
		c, err := redlock.New([]redis.UniversalClient{link}, redlock.WithDefaults(redlock.WithBestEffort(), redlock.WithTTL(ttl)))
		require.NoError(t, err)
		defer func() { assert.NoError(t, c.Close()) }()

		outcome, err := job.Once(t.Context(), c, name, tick(1), func(context.Context) error { return errors.New("it ran") })

		assert.Empty(t, outcome)
		assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		assert.NotContains(t, err.Error(), "it ran")
	})
}

func TestHistoryIsBoundedAndKeepsTheLastSuccess(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		fire(t, c, job.Ran, tick(0))
		for range 101 {
			failWith(t, c, tick(1), errWork)
		}
		failWith(t, c, tick(2), fmt.Errorf("sending %s: %w", strings.Repeat("é", 1<<20), errWork))
		runs := history(t, c)
		require.Len(t, runs, 100)
		assert.Equal(t, job.Run{Tick: tick(0), State: redlock.RunSucceeded}, runs[99])
		assert.LessOrEqual(t, len(runs[0].Error), 1000)
		assert.True(t, utf8.ValidString(runs[0].Error))
		assert.Regexp(t, `^sending é+ \.\.\. é+: the work failed$`, runs[0].Error)
	})
}

func TestHistoryNeedsAMajorityAndAName(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		_, err := job.History(t.Context(), c, "")
		assert.ErrorIs(t, err, redlock.ErrInvalid)

		fire(t, c, job.Ran, tick(1))
		nodes.Stop(0)
		assert.Equal(t, []string{"1 succeeded"}, states(t, c))
		nodes.Stop(1)
		_, err = job.History(t.Context(), c, name)
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	})
}
