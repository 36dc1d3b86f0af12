package job_test

import (
	"context"
	"errors"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

const name = "report"

var errWork = errors.New("the work failed")

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(m)
}

// bubble runs a test in virtual time, with three nodes.
func bubble(t *testing.T, test func(t *testing.T, nodes *redlocktest.Nodes)) {
	synctest.Test(t, func(t *testing.T) { test(t, redlocktest.New(t, 3)) })
}

func tick(n int) time.Time { return time.Date(2026, 5, 6, 0, n, 0, 0, time.UTC) }

func succeed(context.Context) error { return nil }

// fire calls Once, and checks its outcome against whether the function ran.
func fire(t *testing.T, c *redlock.Client, want job.Outcome, tick time.Time, opts ...job.Option) {
	t.Helper()
	ran := false
	got, err := job.Once(t.Context(), c, name, tick, func(context.Context) error { ran = true; return nil }, opts...)
	assert.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, want == job.Ran, ran)
}

// occupy holds the job's lock for d.
func occupy(t *testing.T, c *redlock.Client, d time.Duration) {
	lock, err := c.TryLock(t.Context(), name)
	require.NoError(t, err)
	time.AfterFunc(d, func() { assert.NoError(t, lock.Unlock(context.Background())) })
}

func TestATickRunsOnceInAnyOrderAndZone(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var log strings.Builder
		a, b := nodes.Client(t), nodes.Client(t, redlock.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		fire(t, a, job.Ran, tick(1))
		fire(t, a, job.Ran, tick(3))
		fire(t, b, job.AlreadyDone, tick(1).In(zone(t, "Asia/Tokyo")))
		fire(t, b, job.Ran, tick(2))
		synctest.Wait()
		assert.Contains(t, log.String(), `job=report tick=2026-05-06T09:01:00.000+09:00 outcome="already done"`)
	})
}

func TestALongRunIsNotOverlapped(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := nodes.Client(t), nodes.Client(t, redlock.WithDefaults(redlock.WithMaxWait(time.Hour)))
		fire(t, a, job.Ran, tick(0))
		outcome, err := job.Once(t.Context(), a, name, tick(1), func(context.Context) error {
			time.Sleep(time.Minute) // six TTLs
			fire(t, b, job.AlreadyDone, tick(0))
			fire(t, b, job.Busy, tick(1))
			fire(t, b, job.Busy, tick(2))
			return nil
		})
		require.NoError(t, err)
		assert.Equal(t, job.Ran, outcome)
	})
}

func TestARunIsExclusiveWhateverTheDefaults(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		for i, kind := range []redlock.LockOption{redlock.WithShared(), redlock.WithPermits(2)} {
			a, b := nodes.Client(t, redlock.WithDefaults(kind)), nodes.Client(t, redlock.WithDefaults(kind))
			outcome, err := job.Once(t.Context(), a, name, tick(i), func(context.Context) error {
				fire(t, b, job.Busy, tick(i))
				return nil
			})
			require.NoError(t, err)
			assert.Equal(t, job.Ran, outcome)
			synctest.Wait()
		}
	})
}

func TestAFailureOrAPanicLeavesTheTickToARetry(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		// The work's own ErrTaken must not be mistaken for a busy job.
		outcome, err := job.Once(t.Context(), c, name, tick(1), func(context.Context) error { return redlock.ErrTaken })
		assert.Equal(t, job.Ran, outcome)
		assert.ErrorIs(t, err, redlock.ErrTaken)
		assert.PanicsWithValue(t, errWork, func() {
			_, _ = job.Once(t.Context(), c, name, tick(1), func(context.Context) error { panic(errWork) })
		})
		fire(t, c, job.Ran, tick(1))
	})
}

func TestASuccessIsRecordedThoughTheCallerHasLeft(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		ctx, cancel := context.WithCancel(t.Context())
		_, err := job.Once(ctx, c, name, tick(1), func(context.Context) error { cancel(); return nil })
		require.NoError(t, err)
		fire(t, c, job.AlreadyDone, tick(1))
	})
}

func TestAnOutageIsAnError(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		nodes.Stop(0)
		outcome, err := job.Once(t.Context(), c, name, tick(1), func(context.Context) error { nodes.Stop(1); return nil })
		assert.Equal(t, job.Ran, outcome)
		assert.ErrorContains(t, err, "not recorded")
		assert.NotErrorIs(t, err, redlock.ErrNotAcquired)

		outcome, err = job.Once(t.Context(), c, name, tick(2), succeed)
		assert.Empty(t, outcome)
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
	})
}

func TestAWaiterLooksAgainUnderTheLock(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		go func() {
			_, err := job.Once(t.Context(), nodes.Client(t), name, tick(1), func(context.Context) error { time.Sleep(time.Second); return nil })
			assert.NoError(t, err)
		}()
		time.Sleep(time.Millisecond)
		fire(t, nodes.Client(t), job.AlreadyDone, tick(1), job.WithPolicy(&job.Policy{MaxWait: job.WaitUpTo(time.Minute)}))
	})
}

func TestTheSwitchIsReadOnceTheLockIsHeld(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, policy := nodes.Client(t), &job.Policy{MaxWait: job.WaitUpTo(time.Minute)}
		for _, want := range []job.Outcome{job.SwitchedOff, job.Ran} {
			occupy(t, c, 2*time.Second)
			time.AfterFunc(time.Second, func() { policy.Enabled.Set(want == job.Ran) })
			fire(t, c, want, tick(1), job.WithPolicy(policy))
		}
	})
}

func TestAnInstanceThatIsOffKeepsNobodyOut(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		on := job.Policy{MinHold: job.Duration(time.Second)}
		off := on
		off.Enabled.Set(false)
		fire(t, nodes.Client(t), job.SwitchedOff, tick(1), job.WithPolicy(&off))
		fire(t, nodes.Client(t), job.Ran, tick(1), job.WithPolicy(&on))
		fire(t, nodes.Client(t), job.Busy, tick(2), job.WithPolicy(&on))
	})
}

func TestOnceRefusesBadArguments(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		refused := func(want, name string, tick time.Time, fn func(context.Context) error, opts ...job.Option) {
			outcome, err := job.Once(t.Context(), c, name, tick, fn, opts...)
			assert.Empty(t, outcome)
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
			assert.ErrorContains(t, err, want)
		}
		refused("use job.Tick", name, tick(1).Add(time.Microsecond), succeed)
		refused("tick is zero", name, time.Time{}, succeed)
		refused("function is nil", name, tick(1), nil)
		refused("redlock: lock not acquired: invalid argument: the name is empty", "", tick(1), succeed)
		refused("overlap", name, tick(1), succeed, job.WithLockOptions(redlock.WithShared()))
		refused("overlap", name, tick(1), succeed, job.WithLockOptions(redlock.WithPermits(2)))
		refused("unit", name, tick(1), succeed, job.WithPolicy(&job.Policy{TTL: 30}))
	})
}
