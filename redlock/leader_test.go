package redlock_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

func TestLeadRefusesALockThatCannotLead(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, ctx := client(), t.Context()
		never := func(int64) error { return assert.AnError }
		several, err := c.LockAll(ctx, []string{"a", "b"})
		require.NoError(t, err)
		for _, lock := range []*redlock.Lock{several, hold(t, c, "c", redlock.WithShared()), hold(t, c, "d", redlock.WithPermits(2))} {
			assert.ErrorIs(t, lock.Lead(ctx, never), redlock.ErrInvalid)
		}
		lock := hold(t, c, "e")
		assert.ErrorIs(t, lock.Lead(ctx, nil), redlock.ErrInvalid)
		_, err = lock.Fence(ctx)
		require.NoError(t, err)
		require.NoError(t, lock.Unlock(ctx))
		assert.ErrorIs(t, lock.Lead(ctx, never), redlock.ErrLost)
	})
}

func TestFollowSaysWhyItEnded(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, ctx := client(), t.Context()
		more := func(string, int64) bool { return true }
		assert.ErrorIs(t, c.Follow(ctx, "", more), redlock.ErrInvalid)
		assert.ErrorIs(t, c.Follow(ctx, "a", nil), redlock.ErrInvalid)
		assert.NoError(t, c.Follow(ctx, "a", func(string, int64) bool { return false }))
		brief, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		assert.ErrorIs(t, c.Follow(brief, "a", more), context.DeadlineExceeded)
		time.AfterFunc(time.Second, func() { assert.NoError(t, c.Close()) })
		for range 2 { // while following, and afterwards
			assert.ErrorIs(t, c.Follow(ctx, "a", more), redlock.ErrClosed)
		}
	})
}
