package redlockgocron_test

import (
	"context"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-co-op/gocron/v2"
	"github.com/jonboulle/clockwork"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	redlockgocron "github.com/goredlock/go-redlock/contrib/gocron"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// The firings of one tick are spread over 600 ms. The minimum hold covers them, and ends before the next tick.
const (
	period   = 3 * time.Second
	schedule = "*/3 * * * * *"
	minHold  = 1800 * time.Millisecond
)

var skews = []time.Duration{300 * time.Millisecond, 0, -300 * time.Millisecond}

type skewedClock struct {
	clockwork.Clock
	skew time.Duration
}

func (c skewedClock) Now() time.Time                  { return time.Now().Add(c.skew) }
func (c skewedClock) Since(t time.Time) time.Duration { return c.Now().Sub(t) }
func (c skewedClock) Until(t time.Time) time.Duration { return t.Sub(c.Now()) }

type start struct {
	scheduler int
	tick      time.Time
}

// fleet is three schedulers with one job, and what they made of it.
type fleet struct {
	schedulers []gocron.Scheduler

	mu            sync.Mutex
	starts        []start
	running, most int
}

// startFleet gives each scheduler its own clock, and its own client of three nodes.
func startFleet(t *testing.T, takes time.Duration, share func(*redlock.Client) gocron.SchedulerOption, opts ...gocron.JobOption) *fleet {
	nodes := redlocktest.New(t, 3)
	f := new(fleet)
	for i, skew := range skews {
		client := nodes.Client(t, redlock.WithDefaults(redlock.WithTTL(period)))
		clock := skewedClock{clockwork.NewRealClock(), skew}
		s, err := gocron.NewScheduler(gocron.WithClock(clock), share(client))
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, s.Shutdown()) })
		task := gocron.NewTask(func(ctx context.Context) { f.run(ctx, start{i, clock.Now().Round(period)}, takes) })
		_, err = s.NewJob(gocron.CronJob(schedule, true), task, append(opts, gocron.WithName("report"))...)
		require.NoError(t, err)
		f.schedulers = append(f.schedulers, s)
	}
	for _, s := range f.schedulers {
		s.Start()
	}
	return f
}

func (f *fleet) run(ctx context.Context, s start, takes time.Duration) {
	f.mu.Lock()
	f.starts = append(f.starts, s)
	f.running++
	f.most = max(f.most, f.running)
	f.mu.Unlock()
	select {
	case <-time.After(takes):
	case <-ctx.Done():
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.running--
}

// await returns the first n runs, and the most that have been under way at once.
func (f *fleet) await(t *testing.T, n int) (starts []start, most int) {
	require.Eventually(t, func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		starts, most = slices.Clone(f.starts), f.most
		return len(starts) >= n
	}, time.Minute, 10*time.Millisecond)
	return starts[:n], most
}

func assertOneRunAPeriod(t *testing.T, starts []start) {
	t.Helper()
	for i := 1; i < len(starts); i++ {
		assert.Equal(t, period, starts[i].tick.Sub(starts[i-1].tick), "%v", starts)
	}
}

func locker(minHold time.Duration) func(*redlock.Client) gocron.SchedulerOption {
	return func(c *redlock.Client) gocron.SchedulerOption {
		return gocron.WithDistributedLocker(must(redlockgocron.NewLocker(c, minHold)))
	}
}

func TestLockerRunsAShortJobOnceAPeriod(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		starts, _ := startFleet(t, 0, locker(minHold)).await(t, 4)
		assertOneRunAPeriod(t, starts)
	})
}

func TestAMinimumHoldBelowTheSkewRepeatsATick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		starts, _ := startFleet(t, 0, locker(time.Millisecond)).await(t, 6)
		ticks := slices.CompactFunc(starts, func(a, b start) bool { return a.tick.Equal(b.tick) })
		assert.Less(t, len(ticks), 6)
	})
}

func TestLockerNeverOverlapsALongJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, most := startFleet(t, period*3/2, locker(minHold)).await(t, 3) // longer than the TTL too
		assert.Equal(t, 1, most)
	})
}

func TestElectorRunsAShortJobOnceAPeriodOnOneSchedulerAndThenAnother(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var electors []*redlockgocron.Elector
		f := startFleet(t, 0, func(c *redlock.Client) gocron.SchedulerOption {
			electors = append(electors, redlockgocron.NewElector(c, "scheduler"))
			return gocron.WithDistributedElector(electors[len(electors)-1])
		})
		starts, _ := f.await(t, 3)
		assertOneRunAPeriod(t, starts)
		leader := starts[0].scheduler
		assert.Equal(t, []int{leader, leader}, []int{starts[1].scheduler, starts[2].scheduler})

		require.NoError(t, electors[leader].Close())
		starts, _ = f.await(t, 5)
		assertOneRunAPeriod(t, starts[3:])
		assert.NotEqual(t, leader, starts[3].scheduler)
		assert.Equal(t, starts[3].scheduler, starts[4].scheduler)
	})
}

func TestElectorNeverOverlapsALongSingletonJob(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		_, most := startFleet(t, period*3/2, func(c *redlock.Client) gocron.SchedulerOption {
			return gocron.WithDistributedElector(redlockgocron.NewElector(c, "scheduler"))
		}, gocron.WithSingletonMode(gocron.LimitModeReschedule)).await(t, 3)
		assert.Equal(t, 1, most)
	})
}
