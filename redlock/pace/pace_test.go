package pace_test

import (
	"context"
	"math"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	sixAMinute = pace.Limit{Events: 6, Per: time.Minute}
	burstOf5   = pace.Limit{Events: 1, Per: time.Second, Burst: 5}
)

// onEachSet runs test in virtual time. One node chooses a stretch itself, and three must agree on one.
func onEachSet(t *testing.T, test func(*testing.T, *redlocktest.Nodes)) {
	for _, n := range []int{1, 3} {
		t.Run(strconv.Itoa(n)+" nodes", func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, redlocktest.New(t, n)) })
		})
	}
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// admitted counts the tries that succeed, of as many on each client in turn.
func admitted(t *testing.T, tries int, limit pace.Limit, clients ...*redlock.Client) (n int) {
	for i := range tries {
		if _, err := pace.Try(t.Context(), clients[i%len(clients)], "api", limit); err == nil {
			n++
		} else {
			require.ErrorIs(t, err, pace.ErrLimited)
		}
	}
	return n
}

func TestTheBurstIsSharedAndComesBackAtTheRate(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := nodes.Client(t), nodes.Client(t)
		assert.Equal(t, 5, admitted(t, 20, burstOf5, a, b))
		time.Sleep(2100 * time.Millisecond)
		assert.Equal(t, 2, admitted(t, 20, burstOf5, a, b))
		time.Sleep(time.Hour)
		assert.Equal(t, 5, admitted(t, 20, burstOf5, a, b), "no more than the burst is saved up")
	})
}

func TestRetryAfterIsWhenTheNextSlotIsDue(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := nodes.Client(t), nodes.Client(t)
		require.Equal(t, 1, admitted(t, 1, sixAMinute, a))
		time.Sleep(3 * time.Second)
		for _, c := range []*redlock.Client{a, b} {
			retryAfter, err := pace.Try(t.Context(), c, "api", sixAMinute)
			require.ErrorIs(t, err, pace.ErrLimited)
			assert.InDelta(t, 7, retryAfter.Seconds(), 0.001)
		}
		time.Sleep(7 * time.Second)
		assert.Equal(t, 1, admitted(t, 2, sixAMinute, b, a))
	})
}

func TestCallersOfOneClientGoEvenlyAndInOrder(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, start := nodes.Client(t), time.Now()
		var callers sync.WaitGroup
		for i := range 5 {
			callers.Go(func() {
				assert.NoError(t, pace.Wait(t.Context(), c, "api", sixAMinute))
				assert.InDelta(t, 10*i, time.Since(start).Seconds(), 0.001)
			})
			synctest.Wait()
		}
		callers.Wait()
	})
}

func TestAWaitThatRunsOutBooksNoSlotBeyondItsDeadline(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := nodes.Client(t), nodes.Client(t)
		require.NoError(t, pace.Wait(t.Context(), a, "api", sixAMinute))
		err := pace.Wait(within(t, 9*time.Second), b, "api", sixAMinute)
		require.ErrorIs(t, err, pace.ErrLimited)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		time.Sleep(time.Second)
		assert.Equal(t, 1, admitted(t, 1, sixAMinute, a))
	})
}

func TestATryDoesNotWaitBehindCallersThatDo(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var callers sync.WaitGroup
		for range 4 {
			c := nodes.Client(t)
			callers.Go(func() { assert.NoError(t, pace.Wait(t.Context(), c, "api", sixAMinute)) })
			callers.Go(func() {
				time.Sleep(5 * time.Second)
				start := time.Now()
				assert.Zero(t, admitted(t, 1, sixAMinute, c))
				assert.Less(t, time.Since(start), 100*time.Millisecond)
			})
		}
		callers.Wait()
	})
}

func TestAnOutageIsNoQuorumAndWaitOutlastsIt(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		require.Equal(t, 1, admitted(t, 1, burstOf5, c))
		end := nodes.Outage()
		_, err := pace.Try(within(t, 100*time.Millisecond), c, "api", burstOf5)
		require.ErrorIs(t, err, redlock.ErrNoQuorum, "before the node time-out")
		_, err = pace.Try(t.Context(), c, "api", burstOf5)
		require.ErrorIs(t, err, redlock.ErrNoQuorum)
		require.NotErrorIs(t, err, pace.ErrLimited)
		require.ErrorIs(t, pace.Wait(within(t, 2*time.Second), c, "api", burstOf5), redlock.ErrNoQuorum)

		time.AfterFunc(3*time.Second, end)
		assert.NoError(t, pace.Wait(within(t, 10*time.Second), c, "api", burstOf5))
	})
}

func TestAFailoverDoesNotGiveTheBurstAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 1)
		c := nodes.Client(t)
		require.Equal(t, 5, admitted(t, 5, burstOf5, c))
		nodes.Failover(0)
		start := time.Now()
		require.NoError(t, pace.Wait(t.Context(), nodes.Client(t), "api", burstOf5))
		assert.Greater(t, time.Since(start), 5*time.Second)
	})
}

func TestLimitsAreApartFromEachOtherAndFromLocks(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		require.NoError(t, c.Do(t.Context(), "api", func(ctx context.Context) error { return pace.Wait(ctx, c, "api", sixAMinute) }))
		_, err := pace.Try(t.Context(), c, "other", sixAMinute)
		assert.NoError(t, err)
		assert.Equal(t, 1, admitted(t, 1, sixAMinute, nodes.Client(t, redlock.WithKeyPrefix("app:"))))
	})
}

func TestCloseEndsEveryWait(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		require.NoError(t, pace.Wait(t.Context(), c, "api", sixAMinute))
		time.AfterFunc(time.Second, func() { assert.NoError(t, c.Close()) })
		assert.ErrorIs(t, pace.Wait(t.Context(), c, "api", sixAMinute), redlock.ErrClosed)
		assert.ErrorIs(t, pace.Wait(t.Context(), c, "other", sixAMinute), redlock.ErrClosed)
		time.Sleep(time.Second)
	})
}

func TestAContextThatHasEndedUsesNoSlot(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		require.ErrorIs(t, pace.Wait(within(t, 0), c, "api", sixAMinute), context.DeadlineExceeded)
		assert.Equal(t, 1, admitted(t, 1, sixAMinute, c))
	})
}

func TestTheWidestAndTheNarrowestLimitsWork(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		const year = 365 * 24 * time.Hour
		assert.Equal(t, 1, admitted(t, 3, pace.Limit{Events: 1, Per: year}, nodes.Client(t, redlock.WithKeyPrefix("slow:"))))
		assert.Equal(t, 3, admitted(t, 3, pace.Limit{Events: 1000, Per: year, Burst: 1000}, nodes.Client(t, redlock.WithKeyPrefix("saved:"))))
		assert.Equal(t, 100, admitted(t, 100, pace.Limit{Events: math.MaxInt32, Per: time.Second, Burst: math.MaxInt32}, nodes.Client(t)))
	})
}

func TestBadArgumentsAreInvalidAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 1)
		c, start := nodes.Client(t), time.Now()
		defer nodes.Outage()()
		for cause, limit := range map[string]pace.Limit{
			"has 0 events":             {},
			"has -1 events":            {Events: -1, Per: time.Second},
			"is per 0s":                {Events: 1},
			"is per -1s":               {Events: 1, Per: -time.Second},
			"is a unit such as":        {Events: 100, Per: 60},
			"the burst is -1":          {Events: 1, Per: time.Second, Burst: -1},
			"at most a year":           {Events: 1, Per: math.MaxInt64},
			"more than a year's worth": {Events: 1, Per: time.Hour, Burst: math.MaxInt},
		} {
			err := pace.Wait(t.Context(), c, "api", limit)
			assert.ErrorIs(t, err, redlock.ErrInvalid, cause)
			assert.ErrorContains(t, err, cause)
		}
		for _, name := range []string{"", strings.Repeat("n", 1025), "a~redlock"} {
			_, err := pace.Try(t.Context(), c, name, sixAMinute)
			assert.ErrorIs(t, err, redlock.ErrInvalid)
		}
		assert.ErrorIs(t, pace.Wait(t.Context(), nil, "api", sixAMinute), redlock.ErrInvalid)
		assert.Zero(t, time.Since(start))
	})
}
