package bench

import (
	"context"
	"slices"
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
	const workersEach, turns = 2, 15
	addrs := ownServers(t).addrs()
	lockers := []locker{redlockLocker()(t, addrs), redsyncLocker(neverGiveUp, redsync.WithRetryDelay(3*time.Millisecond))(t, addrs)}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	var (
		holders, overlaps, count atomic.Int32
		workers                  errgroup.Group
	)
	for _, lock := range slices.Repeat(lockers, workersEach) {
		workers.Go(func() error {
			for range turns {
				h, err := lock(ctx, "job")
				if err != nil {
					return err
				}
				overlaps.Add(holders.Add(1) - 1)
				read := count.Load()
				time.Sleep(2 * time.Millisecond)
				count.Store(read + 1) // a second holder would lose an update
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
	assert.Zero(t, overlaps.Load())
	assert.EqualValues(t, len(lockers)*workersEach*turns, count.Load())
}

func TestEachLibraryWaitsForTheOther(t *testing.T) {
	addrs := ownServers(t).addrs()
	// Longer than the test, so that only a release lets the waiter in.
	const ttl = 10 * time.Minute
	ours, theirs := redlockLocker(redlock.WithTTL(ttl))(t, addrs), redsyncLocker(neverGiveUp, redsync.WithExpiry(ttl))(t, addrs)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()

	holder, err := ours(ctx, "job")
	require.NoError(t, err)
	for _, next := range []locker{theirs, ours} {
		waiter := startWaiting(ctx, next)
		time.Sleep(500 * time.Millisecond) // several tries on either side
		require.Empty(t, waiter)
		require.NoError(t, holder.Unlock(ctx))
		turn := <-waiter
		require.NoError(t, turn.err)
		holder = turn.held
	}
	require.NoError(t, holder.Unlock(ctx))
}

func TestOurLineGoesBeforeARedsyncWaiterThatCameFirst(t *testing.T) {
	addrs := ownServers(t).addrs()
	client := newRedlock(t, addrs)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	onEveryNode := func(waiting int) func() bool {
		return func() bool {
			status, err := client.Inspect(ctx, "job")
			return err == nil && !slices.ContainsFunc(status.Nodes, func(n redlock.NodeStatus) bool {
				return len(n.Holds) != 1 || n.Waiting != waiting
			})
		}
	}

	holder, err := client.Lock(ctx, "job")
	require.NoError(t, err)
	waitFor(t, "the hold", onEveryNode(0))
	theirs := startWaiting(ctx, redsyncLocker(neverGiveUp, redsync.WithRetryDelay(time.Millisecond))(t, addrs))
	time.Sleep(100 * time.Millisecond)
	ours := startWaiting(ctx, redlockLocker()(t, addrs))
	waitFor(t, "our waiter's place", onEveryNode(1))
	require.NoError(t, holder.Unlock(ctx))

	select {
	case <-theirs:
		t.Fatal("redsync passed the line")
	case turn := <-ours:
		require.NoError(t, turn.err)
		require.NoError(t, turn.held.Unlock(ctx))
	}
	require.NoError(t, (<-theirs).err, "redsync gets in once the line is empty")
}

func TestLockOnOneServerExcludesOnlyASetOfThatServer(t *testing.T) {
	addrs := ownServers(t).addrs()
	require.NoError(t, newRedsync(t, addrs[:1]).NewMutex("job", redsync.WithExpiry(time.Minute)).Lock())

	_, err := newRedlock(t, addrs[:1]).TryLock(t.Context(), "job")
	require.ErrorIs(t, err, redlock.ErrTaken)

	_, err = newRedlock(t, addrs).TryLock(t.Context(), "job")
	require.NoError(t, err, "the other four are a majority")
}

type waitResult struct {
	held held
	err  error
}

func startWaiting(ctx context.Context, lock locker) <-chan waitResult {
	result := make(chan waitResult, 1)
	go func() {
		h, err := lock(ctx, "job")
		result <- waitResult{h, err}
	}()
	return result
}
