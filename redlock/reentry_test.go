package redlock_test

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

func TestOnlyTheOutermostUnlockFreesTheName(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, other := client(), client()
		outer := hold(t, c, "a")
		_, err := c.Lock(outer.Context(), "a")
		assert.ErrorIs(t, err, redlock.ErrDeadlock)
		_, err = other.TryLock(outer.Context(), "a", redlock.WithReentry())
		assert.ErrorIs(t, err, redlock.ErrTaken, "another client's nodes may be others")

		token, err := outer.Fence(t.Context())
		require.NoError(t, err)
		require.NoError(t, c.Do(outer.Context(), "a", func(ctx context.Context) error {
			inner, err := c.Lock(ctx, "a", redlock.WithReentry(), redlock.WithShared())
			require.NoError(t, err)
			same, err := inner.Fence(ctx)
			require.NoError(t, err)
			assert.Equal(t, token, same)
			return inner.Unlock(ctx)
		}, redlock.WithReentry()))
		assertTaken(t, other, "a")

		require.NoError(t, outer.Unlock(t.Context()))
		again, err := c.Lock(context.WithoutCancel(outer.Context()), "a")
		require.NoError(t, err, "a lock that has ended encloses nothing")
		assert.NoError(t, again.Extend(t.Context()))
	})
}

func TestSiblingsThatReenterTakeTurns(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client()
		outer, start := hold(t, c, "a"), time.Now()
		var siblings sync.WaitGroup
		for range 5 {
			siblings.Go(func() {
				assert.NoError(t, c.Do(outer.Context(), "a", func(context.Context) error {
					_, err := c.TryLock(outer.Context(), "a", redlock.WithReentry())
					assert.ErrorIs(t, err, redlock.ErrTaken)
					time.Sleep(time.Second)
					return nil
				}, redlock.WithReentry()))
			})
		}
		siblings.Wait()
		assert.Equal(t, 5*time.Second, time.Since(start))
	})
}

func TestAnInnerLockEndsWithItsOuterOne(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client()
		outer := hold(t, c, "a", redlock.WithMaxHold(time.Second))
		err := c.Do(context.WithoutCancel(outer.Context()), "a", func(ctx context.Context) error {
			<-ctx.Done()
			return nil
		}, redlock.WithReentry())
		assert.ErrorIs(t, err, redlock.ErrMaxHold)
	})
}

func TestReentryCannotWidenAHold(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(redlock.WithDefaults(redlock.WithReentry()))
		_, err := c.Lock(hold(t, c, "read", redlock.WithShared()).Context(), "read")
		assert.ErrorIs(t, err, redlock.ErrDeadlock)
		_, err = c.LockAll(hold(t, c, "a").Context(), []string{"a", "b"})
		assert.ErrorIs(t, err, redlock.ErrDeadlock)
	})
}

type countingContext struct {
	context.Context
	lookups int
}

func (c *countingContext) Value(key any) any {
	c.lookups++
	return c.Context.Value(key)
}

func TestAValueIsLookedUpOnceHoweverDeepTheNesting(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, root := client(), &countingContext{Context: context.Background()}
		var nest func(depth int) func(context.Context) error
		nest = func(depth int) func(context.Context) error {
			return func(ctx context.Context) error {
				if depth > 0 {
					return c.Do(ctx, "a", nest(depth-1), redlock.WithReentry())
				}
				root.lookups = 0
				assert.Nil(t, ctx.Value(root))
				assert.Equal(t, 1, root.lookups)
				return nil
			}
		}
		require.NoError(t, nest(8)(root))
	})
}
