package redlock_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// requireLockAllGetsIn has a client hold each name for length at a time. They are out of
// step, and ask again at once, so the names are never free together.
func requireLockAllGetsIn(t *testing.T, length time.Duration, names ...string) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		ctx, stop := context.WithCancel(t.Context())
		var holders sync.WaitGroup
		defer holders.Wait()
		defer stop()
		for _, name := range names {
			holder := client()
			holders.Go(func() {
				for {
					err := holder.Do(ctx, name, func(ctx context.Context) error {
						select {
						case <-time.After(length):
						case <-ctx.Done():
						}
						return nil
					}, redlock.WithTTL(length))
					if ctx.Err() != nil || !assert.NoError(t, err) {
						return
					}
				}
			})
			time.Sleep(length/time.Duration(len(names)) - time.Second)
		}

		all, err := client().LockAll(ctx, names, redlock.WithMaxWait(10*length))
		require.NoError(t, err)
		assert.NoError(t, all.Unlock(ctx))
	})
}

func TestLockAllGetsInBetweenHoldsOfFortySeconds(t *testing.T) {
	t.Run("two names", func(t *testing.T) { requireLockAllGetsIn(t, 40*time.Second, "a", "b") })
	t.Run("three names", func(t *testing.T) { requireLockAllGetsIn(t, 40*time.Second, "a", "b", "c") })
}

// The waiters need b, so they cannot get in until its holder has had a.
func TestLockAllsKeepAFreeNameFromAHolderForSecondsAtMost(t *testing.T) {
	for _, waiters := range []int{1, 2, 4} {
		t.Run(fmt.Sprint(waiters, " waiters"), func(t *testing.T) {
			bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
				holder := client()
				b := hold(t, holder, "b")
				var all sync.WaitGroup
				for range waiters {
					c := client()
					all.Go(func() {
						lock, err := c.LockAll(t.Context(), []string{"a", "b"}, redlock.WithMaxWait(5*time.Minute))
						if assert.NoError(t, err) {
							assert.NoError(t, lock.Unlock(t.Context()))
						}
					})
					time.Sleep(130 * time.Millisecond)
				}

				// Many times, as a waiter that was overtaken may keep the name for longer.
				for i := range 8 {
					time.Sleep(3 * time.Second)
					a, err := holder.Lock(t.Context(), "a", redlock.WithMaxWait(5*time.Second))
					if !assert.NoError(t, err, "request %d", i) {
						break
					}
					time.Sleep(time.Second)
					assert.NoError(t, a.Unlock(t.Context()))
				}

				assert.NoError(t, b.Unlock(t.Context()))
				all.Wait()
			})
		})
	}
}
