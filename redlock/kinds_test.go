package redlock_test

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// bubble runs a test in virtual time. Each call of client makes another on the same nodes.
func bubble(t *testing.T, test func(t *testing.T, client func(...redlock.Option) *redlock.Client)) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		test(t, func(opts ...redlock.Option) *redlock.Client { return nodes.Client(t, opts...) })
	})
}

func hold(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.TryLock(t.Context(), name, opts...)
	require.NoError(t, err)
	synctest.Wait()
	return lock
}

func assertTaken(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) {
	t.Helper()
	_, err := c.TryLock(t.Context(), name, opts...)
	assert.ErrorIs(t, err, redlock.ErrTaken)
}

func TestAMinimumHoldPacesWaitersInOrder(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		starts := make([]time.Time, 6)
		var all sync.WaitGroup
		for i := range starts {
			c := client()
			all.Go(func() {
				assert.NoError(t, c.Do(t.Context(), "api", func(context.Context) error {
					starts[i] = time.Now()
					return nil
				}, redlock.WithMinHold(200*time.Millisecond)))
				assert.Zero(t, time.Since(starts[i]), "Unlock does not wait")
			})
			time.Sleep(time.Millisecond)
		}
		all.Wait()
		for i := 1; i < len(starts); i++ {
			assert.Equal(t, 204*time.Millisecond, starts[i].Sub(starts[i-1]), "the hold and its drift")
		}
	})
}

func TestAMinimumHoldAboveTheTTLOutlivesItsHolder(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		dying, other := client(), client()
		hold(t, dying, "api", redlock.WithTTL(time.Second), redlock.WithMinHold(time.Minute))
		time.Sleep(2 * time.Second)
		require.NoError(t, dying.Close())
		time.Sleep(57 * time.Second)
		assertTaken(t, other, "api")
		time.Sleep(3 * time.Second)
		hold(t, other, "api")
	})
}

func TestAWaitingWriterGoesBeforeLaterReaders(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		a, b, writer := client(), client(), client()
		first, second := hold(t, a, "doc", redlock.WithShared()), hold(t, b, "doc", redlock.WithShared())
		var wrote atomic.Bool
		go func() {
			assert.NoError(t, writer.Do(t.Context(), "doc", func(context.Context) error {
				wrote.Store(true)
				return nil
			}))
		}()
		time.Sleep(time.Minute)
		assertTaken(t, a, "doc", redlock.WithShared())
		require.NoError(t, first.Unlock(t.Context()))
		time.Sleep(time.Second)
		assert.False(t, wrote.Load())
		require.NoError(t, second.Unlock(t.Context()))
		synctest.Wait()
		assert.True(t, wrote.Load())
	})
}

func TestPermitsAdmitExactlyTheirNumber(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		a, b := client(), client()
		var held []*redlock.Lock
		for range 20 {
			held = append(held, hold(t, a, "pool", redlock.WithPermits(20)))
		}
		assertTaken(t, b, "pool", redlock.WithPermits(20))
		assertTaken(t, b, "pool", redlock.WithPermits(21))

		time.AfterFunc(time.Minute, func() { assert.NoError(t, held[7].Unlock(t.Context())) })
		start := time.Now()
		_, err := b.Lock(t.Context(), "pool", redlock.WithPermits(20))
		require.NoError(t, err)
		assert.Equal(t, time.Minute, time.Since(start))
	})
}

func TestAWaitingLockAllDoesNotDeadlockAHolderOfOneName(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		a, b := client(), client()
		first, got := hold(t, a, "x"), make(chan *redlock.Lock)
		go func() {
			all, err := b.LockAll(t.Context(), []string{"y", "x", "y"})
			assert.NoError(t, err)
			got <- all
		}()
		for range 8 { // each time that it is overtaken it keeps y for longer
			time.Sleep(time.Second)
			second, err := a.Lock(t.Context(), "y", redlock.WithMaxWait(20*time.Second))
			require.NoError(t, err)
			time.Sleep(time.Second)
			require.NoError(t, second.Unlock(t.Context()))
		}
		require.NoError(t, first.Unlock(t.Context()))
		all := <-got
		assertTaken(t, a, "x")
		assertTaken(t, a, "y")
		inside, ok := redlock.FromContext(all.Context(), "y")
		assert.True(t, ok && inside == all)
	})
}

func TestAHandleResumesOnce(t *testing.T) {
	for _, kind := range []redlock.LockOption{nil, redlock.WithShared(), redlock.WithPermits(3)} {
		bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
			a, b := client(), client()
			first := hold(t, a, "\xff", kind)
			handle, err := first.Detach()
			require.NoError(t, err)
			assert.ErrorIs(t, context.Cause(first.Context()), redlock.ErrDetached)
			require.NoError(t, first.Unlock(t.Context()))
			assertTaken(t, b, "\xff")

			_, err = b.Resume(t.Context(), handle[:len(handle)/2])
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			second, err := b.Resume(t.Context(), handle+"\n")
			require.NoError(t, err)
			_, err = a.Resume(t.Context(), handle)
			assert.ErrorIs(t, err, redlock.ErrLost)
			time.Sleep(time.Minute)
			require.NoError(t, second.Unlock(t.Context()))
			hold(t, a, "\xff")
		})
	}
}

func TestForceReleaseFreesOnlyTheInspectedHold(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		a, operator := client(redlock.WithKeyPrefix("app:")), client(redlock.WithKeyPrefix("app:"))
		stuck := hold(t, a, "job[1]", redlock.WithLabel("worker: 7"))
		names, err := operator.List(t.Context(), "job[")
		require.NoError(t, err)
		assert.Equal(t, []string{"job[1]"}, names)
		status, err := operator.Inspect(t.Context(), "job[1]")
		require.NoError(t, err)
		require.Equal(t, redlock.StateHeld, status.State)
		seen := status.Holds[0]
		assert.Equal(t, redlock.Hold{Name: "job[1]", ID: seen.ID, Kind: redlock.KindExclusive, Since: time.Now().UTC(), Label: "worker: 7", Remaining: 10 * time.Second}, seen)

		require.NoError(t, operator.ForceRelease(t.Context(), seen))
		status, err = operator.Inspect(t.Context(), "job[1]")
		require.NoError(t, err)
		assert.Equal(t, []redlock.Hold{{Name: "job[1]", Kind: redlock.KindReserved, Since: time.Now().UTC(), Label: "worker: 7", Remaining: 10 * time.Second}}, status.Holds)
		<-stuck.Context().Done()
		assert.ErrorIs(t, stuck.Unlock(t.Context()), redlock.ErrForced)

		next := hold(t, a, "job[1]")
		require.NoError(t, operator.ForceRelease(t.Context(), seen))
		assert.NoError(t, next.Extend(t.Context()))
	})
}

func TestOptionsThatMakeNoSenseAreRefused(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c, one := client(), []string{"a"}
		for cause, bad := range map[string]struct {
			names []string
			opts  []redlock.LockOption
		}{
			"0 names":              {nil, nil},
			"several names":        {[]string{"a", "b"}, []redlock.LockOption{redlock.WithShared()}},
			"permits is 0":         {one, []redlock.LockOption{redlock.WithPermits(0)}},
			"from 1 to 1000":       {one, []redlock.LockOption{redlock.WithPermits(1001)}},
			"shared and have":      {one, []redlock.LockOption{redlock.WithShared(), redlock.WithPermits(2)}},
			"minimum hold cannot":  {one, []redlock.LockOption{redlock.WithShared(), redlock.WithMinHold(time.Second)}},
			"minimum hold is 30ns": {one, []redlock.LockOption{redlock.WithMinHold(30)}},
			"waiters is 0":         {one, []redlock.LockOption{redlock.WithMaxWaiters(0)}},
			"label has 513":        {one, []redlock.LockOption{redlock.WithLabel(strings.Repeat("x", 513))}},
		} {
			_, err := c.LockAll(t.Context(), bad.names, bad.opts...)
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorContains(t, err, cause)
		}
	})
}
