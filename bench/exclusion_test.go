package bench

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
)

func TestRedsyncHolderExcludesUs(t *testing.T) {
	addrs := ownServers(t).addrs()
	ours, theirs := newRedlock(t, addrs), newRedsync(t, addrs).NewMutex("job")

	require.NoError(t, theirs.Lock())
	_, err := ours.TryLock(t.Context(), "job")
	require.ErrorIs(t, err, redlock.ErrTaken)

	require.NoError(t, redsyncHeld{theirs}.Unlock(t.Context()), "our attempt must leave their keys alone")
	lock, err := ours.Lock(t.Context(), "job", redlock.WithMaxWait(5*time.Second))
	require.NoError(t, err)
	require.NoError(t, lock.Unlock(t.Context()))
}

func TestOurHolderExcludesRedsync(t *testing.T) {
	addrs := ownServers(t).addrs()
	ours, theirs := newRedlock(t, addrs), newRedsync(t, addrs).NewMutex("job")

	lock, err := ours.TryLock(t.Context(), "job")
	require.NoError(t, err)
	var taken *redsync.ErrTaken
	require.ErrorAs(t, theirs.TryLock(), &taken)

	require.NoError(t, lock.Extend(t.Context()), "their attempt must leave our keys alone")
	require.NoError(t, lock.Unlock(t.Context()))
	require.NoError(t, theirs.Lock())
}

func TestContendingWithRedsyncNeverMakesTwoHolders(t *testing.T) {
	addrs := ownServers(t).addrs()
	ours := redlockLocker()(t, addrs)
	theirs := redsyncLocker(redsync.WithTries(10_000), redsync.WithRetryDelay(3*time.Millisecond))(t, addrs)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	var (
		holders atomic.Int32
		workers errgroup.Group
	)
	for _, lock := range []locker{ours, theirs, ours, theirs} {
		workers.Go(func() error {
			for range 15 {
				h, err := lock(ctx, "job")
				if err != nil {
					return err
				}
				assert.EqualValues(t, 1, holders.Add(1))
				time.Sleep(2 * time.Millisecond)
				holders.Add(-1)
				if err := h.Unlock(ctx); err != nil {
					return err
				}
				time.Sleep(5 * time.Millisecond) // gives the others a turn
			}
			return nil
		})
	}
	require.NoError(t, workers.Wait())
}
