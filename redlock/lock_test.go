package redlock_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

func TestStartWorkMovesTheMinimumHold(t *testing.T) {
	for ending, end := range map[string]func(*redlock.Client, *redlock.Lock) error{
		"unlock": func(_ *redlock.Client, lock *redlock.Lock) error { return lock.Unlock(context.Background()) },
		"death":  func(c *redlock.Client, _ *redlock.Lock) error { return c.Close() },
	} {
		t.Run(ending, func(t *testing.T) {
			bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
				c := client()
				lock := hold(t, c, "api", redlock.WithTTL(3*time.Second), redlock.WithMinHold(10*time.Second))
				time.Sleep(2 * time.Second)
				lock.StartWork()
				started := time.Now()
				require.NoError(t, end(c, lock))

				_, err := client().Lock(t.Context(), "api")
				require.NoError(t, err)
				assert.GreaterOrEqual(t, time.Since(started), 10*time.Second)
			})
		})
	}
}

func TestStartWorkMovesTheMaximumHoldButRevivesNothing(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		lock := hold(t, client(), "a", redlock.WithMaxHold(3*time.Second))
		time.Sleep(2 * time.Second)
		lock.StartWork()
		started := time.Now()
		<-lock.Context().Done()
		assert.Equal(t, 3*time.Second, time.Since(started))

		lock.StartWork()
		assert.ErrorIs(t, lock.Extend(t.Context()), redlock.ErrMaxHold)
	})
}

func TestStartWorkDoesNothingOnAReenteredLock(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client()
		outer := hold(t, c, "a", redlock.WithMaxHold(3*time.Second))
		acquired := time.Now()
		time.Sleep(2 * time.Second)
		inner, err := c.Lock(outer.Context(), "a", redlock.WithReentry())
		require.NoError(t, err)
		inner.StartWork()
		<-outer.Context().Done()
		assert.Equal(t, 3*time.Second, time.Since(acquired))
	})
}
