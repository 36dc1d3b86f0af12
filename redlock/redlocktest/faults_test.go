package redlocktest_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestLoseEndsOneLockAtOnce(t *testing.T) {
	for kind, opt := range map[string]redlock.LockOption{
		"exclusive": redlock.WithTTL(time.Hour),
		"shared":    redlock.WithShared(),
		"permit":    redlock.WithPermits(2),
		"paced":     redlock.WithMinHold(time.Minute),
		"unrenewed": redlock.WithoutRenewal(),
	} {
		bubble(t, kind, func(t *testing.T, nodes *redlocktest.Nodes) {
			client := nodes.Client(t, redlock.WithKeyPrefix("app:"))
			other, start := hold(t, client, "other"), time.Now()
			err := client.Do(t.Context(), "report", func(ctx context.Context) error {
				require.NoError(t, redlocktest.Lose(ctx, client, "report"))
				assert.ErrorIs(t, context.Cause(ctx), redlock.ErrForced)
				return nil
			}, opt)
			require.ErrorIs(t, err, redlock.ErrLost)
			assert.Zero(t, time.Since(start))
			assert.NoError(t, other.Extend(t.Context()))
		})
	}
}

func TestLoseSaysWhyItCouldNot(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		client := nodes.Client(t)
		ctx := hold(t, client, "report").Context()
		require.ErrorContains(t, redlocktest.Lose(ctx, client, "other"), "does not run under")
		require.ErrorContains(t, redlocktest.Lose(ctx, nodes.Client(t, redlock.WithKeyPrefix("app:")), "report"), "still held")
		defer nodes.Outage()()
		require.ErrorIs(t, redlocktest.Lose(ctx, client, "report"), redlock.ErrNoQuorum)
		<-ctx.Done()
		assert.ErrorContains(t, redlocktest.Lose(ctx, client, "report"), "ended already")
	})
}

func TestAnOutageLosesOnlyTheLocksThatItOutlasts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		client := nodes.Client(t, redlock.WithRestartRule(redlock.RestartStrict))
		short, long := hold(t, client, "short"), hold(t, client, "long", redlock.WithTTL(time.Hour))
		end := nodes.Outage()
		_, err := client.TryLock(t.Context(), "tried")
		require.ErrorIs(t, err, redlock.ErrNoQuorum)
		time.Sleep(time.Minute)
		require.ErrorIs(t, context.Cause(short.Context()), redlock.ErrLost)

		end()
		_, err = client.Lock(t.Context(), "new", redlock.WithMaxWait(3*time.Second))
		require.NoError(t, err)
		assert.NoError(t, long.Extend(t.Context()))
		_, err = client.Lock(t.Context(), "tried", redlock.WithMaxWait(11*time.Second))
		assert.NoError(t, err, "the attempt that ran late lasts one TTL at most")
	})
}

func TestAnOutageWithinTheTTLLeavesNothingBehind(t *testing.T) {
	for _, lasts := range []time.Duration{0, 2 * time.Second, 8 * time.Second} {
		bubble(t, lasts.String(), func(t *testing.T, nodes *redlocktest.Nodes) {
			client := nodes.Client(t)
			hold(t, client, "other")
			end := nodes.Outage()
			_, err := client.TryLock(t.Context(), "tried")
			require.ErrorIs(t, err, redlock.ErrNoQuorum)
			time.Sleep(lasts)
			end()
			_, err = client.Lock(t.Context(), "tried", redlock.WithMaxWait(3*time.Second))
			assert.NoError(t, err)
		})
	}
}
