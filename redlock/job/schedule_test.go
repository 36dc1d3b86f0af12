package job_test

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// diary is the ticks that a schedule's instances have run, as times since midnight of the bubble's first day.
type diary struct {
	*testing.T
	nodes *redlocktest.Nodes
	start time.Time
	work  func(context.Context, time.Duration) error

	mu    sync.Mutex
	ticks []time.Duration
}

func withDiary(t *testing.T, nodes int, test func(*diary)) {
	synctest.Test(t, func(t *testing.T) { test(&diary{T: t, nodes: redlocktest.New(t, nodes), start: time.Now()}) })
}

// instance returns a function that ends it, as a process ends.
func (d *diary) instance(c *redlock.Client, spec string, opts ...job.Option) (stop func()) {
	ctx, cancel := context.WithCancel(d.Context())
	var running sync.WaitGroup
	running.Go(func() {
		assert.NoError(d, job.Schedule(ctx, c, "report", spec, func(ctx context.Context, tick time.Time) error {
			if d.work != nil {
				if err := d.work(ctx, tick.Sub(d.start)); err != nil {
					return err
				}
			}
			d.mu.Lock()
			defer d.mu.Unlock()
			d.ticks = append(d.ticks, tick.Sub(d.start))
			return nil
		}, opts...))
	})
	stop = func() {
		cancel()
		running.Wait()
		assert.NoError(d, c.Close())
	}
	d.Cleanup(stop)
	return stop
}

// patient is a client that asks the nodes little, for tests that let months pass.
func (d *diary) patient() *redlock.Client {
	return d.nodes.Client(d, redlock.WithHorizon(24*time.Hour))
}

func (d *diary) sleepUntil(at time.Duration) { time.Sleep(time.Until(d.start.Add(at))) }

func (d *diary) expect(unit time.Duration, want ...int) {
	d.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	var got []int
	for _, tick := range d.ticks {
		got = append(got, int(tick/unit))
	}
	assert.Equal(d, want, got)
}

func upTo(n int) (all []int) {
	for i := range n + 1 {
		all = append(all, i)
	}
	return all
}

func TestEveryTickWaitsOutAnOutageAndAGrace(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		for range 3 {
			d.instance(d.nodes.Client(d), "@every 2s")
		}
		d.sleepUntil(3 * time.Second)
		d.nodes.Stop(0)
		d.sleepUntil(9 * time.Second)
		d.nodes.Restart(0)
		d.sleepUntil(25 * time.Second)
		d.expect(2*time.Second, upTo(12)...)
	})
}

func TestOnlyTheLatestMissedTickIsMadeUp(t *testing.T) {
	withDiary(t, 3, func(d *diary) {
		d.sleepUntil(10 * time.Minute)
		d.instance(d.patient(), "@hourly")
		d.sleepUntil(20 * time.Minute)
		d.expect(time.Hour) // nobody was to run the job at midnight
	})
	withDiary(t, 3, func(d *diary) {
		d.sleepUntil(10 * time.Minute)
		stop := d.instance(d.patient(), "@hourly")
		d.sleepUntil(20 * time.Minute)
		stop()
		d.sleepUntil(270 * time.Minute)
		d.instance(d.patient(), "@hourly")
		d.instance(d.patient(), "@hourly")
		d.sleepUntil(310 * time.Minute)
		d.expect(time.Hour, 4, 5)
	})
}

func TestCatchUpRunsEachMissedTickOfItsWindowInOrder(t *testing.T) {
	withDiary(t, 3, func(d *diary) {
		stop := d.instance(d.patient(), "@hourly", job.WithCatchUp(4*time.Hour))
		d.sleepUntil(90 * time.Minute)
		stop()
		d.sleepUntil(450 * time.Minute)
		d.work = func(context.Context, time.Duration) error { time.Sleep(time.Second); return nil }
		for range 3 {
			d.instance(d.patient(), "@hourly", job.WithCatchUp(4*time.Hour))
		}
		d.sleepUntil(460 * time.Minute)
		d.expect(time.Hour, 0, 1, 4, 5, 6, 7)
	})
}

func TestANewScheduleMakesUpNothingFromBeforeIt(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		stop := d.instance(d.patient(), "0 3 * * *")
		d.sleepUntil(5 * time.Hour)
		stop()
		d.instance(d.patient(), "0 4 * * *")
		d.sleepUntil(29 * time.Hour)
		d.expect(time.Hour, 3, 28)
	})
}

func TestAYearlyTickIsRememberedUntilTheNext(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		stop := d.instance(d.patient(), "@yearly")
		d.sleepUntil(time.Hour)
		stop()
		d.sleepUntil(360 * 24 * time.Hour)
		d.instance(d.patient(), "@yearly")
		d.sleepUntil(367 * 24 * time.Hour)
		d.expect(24*time.Hour, 0, 366)
	})
}

func TestAJobThatOutlastsItsPeriodDoesNotFallBehind(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		d.work = func(context.Context, time.Duration) error { time.Sleep(3400 * time.Millisecond); return nil }
		d.instance(d.nodes.Client(d), "@every 1s")
		d.instance(d.nodes.Client(d), "@every 1s")
		d.sleepUntil(14 * time.Second)
		d.expect(time.Second, 0, 3, 6, 10)
	})
}

func TestAStandByTakesOverAFailedTick(t *testing.T) {
	withDiary(t, 3, func(d *diary) {
		var calls atomic.Int32
		d.work = func(context.Context, time.Duration) error {
			if calls.Add(1) == 1 {
				return assert.AnError
			}
			return nil
		}
		d.instance(d.nodes.Client(d), "@every 5s")
		d.instance(d.nodes.Client(d), "@every 5s")
		d.sleepUntil(7 * time.Second)
		d.expect(time.Second, 0, 5)
	})
}

func TestALoneInstanceRepeatsARunThatLostItsLock(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		d.work = func(ctx context.Context, _ time.Duration) error {
			if time.Since(d.start) > time.Second {
				return nil
			}
			time.AfterFunc(15*time.Second, d.nodes.Outage())
			<-ctx.Done()
			return ctx.Err()
		}
		d.instance(d.nodes.Client(d), "@every 1m")
		d.sleepUntil(50 * time.Second)
		d.expect(time.Minute, 0)
	})
}

func TestAnOperatorCanHaveATickRunAgain(t *testing.T) {
	withDiary(t, 3, func(d *diary) {
		d.instance(d.nodes.Client(d), "@every 1m")
		d.instance(d.nodes.Client(d), "@every 1m")
		d.sleepUntil(65 * time.Second)
		operator := d.nodes.Client(d)
		for _, at := range []time.Duration{80 * time.Second, 95 * time.Second} {
			require.NoError(d, job.Rerun(d.Context(), operator, "report", d.start))
			d.sleepUntil(at)
		}
		d.nodes.Restart(0) // each client puts its own version back
		d.sleepUntil(125 * time.Second)
		d.expect(time.Minute, 0, 1, 0, 0, 2)
	})
}

func TestAWeekdayJobHasMissedNothingAtTheWeekend(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		const day = 24 * time.Hour
		monitor, friday := d.patient(), 6*day // the bubble starts on a Saturday
		status, err := job.StatusOf(d.Context(), monitor, "report", 0)
		require.NoError(d, err)
		require.Zero(d, status)
		d.sleepUntil(friday)
		stop := d.instance(d.patient(), "0 3 * * mon-fri")
		for _, c := range []struct{ at, missed time.Duration }{{time.Hour, 0}, {4 * time.Hour, 0}, {3 * day, 0}, {3*day + 4*time.Hour, 3*day + 3*time.Hour}, {30 * day, 28*day + 3*time.Hour}} {
			d.sleepUntil(friday + c.at)
			status, err := job.StatusOf(d.Context(), monitor, "report", 0)
			require.NoError(d, err)
			tick := status.Missed
			assert.Equal(d, c.missed == 0, tick.IsZero(), c.at)
			assert.True(d, c.missed == 0 || tick.Equal(d.start.Add(friday+c.missed)), tick)
			if c.at == 4*time.Hour {
				stop()
			}
		}
		names, err := job.Names(d.Context(), monitor)
		require.NoError(d, err)
		assert.Equal(d, []string{"report"}, names)
	})
}

func TestScheduleRefusesBadArgumentsAtOnceAndEndsWithItsClient(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		c, work := d.nodes.Client(d), func(context.Context, time.Time) error { return nil }
		for cause, err := range map[string]error{
			"never falls due":  job.Schedule(d.Context(), c, "a", "0 0 31 4 *", work),
			"needs a unit":     job.Schedule(d.Context(), c, "a", "@every 10", work),
			"function is nil":  job.Schedule(d.Context(), c, "a", "@daily", nil),
			"name is empty":    job.Schedule(d.Context(), c, "", "@daily", work),
			"from 0 to a year": job.Schedule(d.Context(), c, "a", "@daily", work, job.WithCatchUp(-1)),
		} {
			assert.ErrorIs(d, err, redlock.ErrInvalid)
			assert.ErrorContains(d, err, cause)
		}
		assert.Zero(d, time.Since(d.start))
		time.AfterFunc(time.Second, func() { assert.NoError(d, c.Close()) })
		assert.ErrorIs(d, job.Schedule(d.Context(), c, "a", "@daily", work), redlock.ErrClosed)
		time.Sleep(time.Second)
	})
}

func TestAnErrorIsRecordedWithoutItsPassword(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		c := d.nodes.Client(d)
		for want, failure := range map[string]error{
			`dial "postgres://ann:***@db/x": refused`:                              errors.New(`dial "postgres://ann:hun@ter2@db/x": refused`),
			"redis://:***@cache and http://web:80/a":                               errors.New("redis://:hunter2@cache and http://web:80/a"),
			"ann:***@tcp(db:3306)/x":                                               errors.New("ann:hunter2@tcp(db:3306)/x"),
			"host=db password=*** user=ann":                                        errors.New("host=db password='hunter 2' user=ann"),
			"the function returned a nil *url.Error, which as an error is not nil": (*url.Error)(nil),
		} {
			outcome, err := job.Once(d.Context(), c, "a", d.start, func(context.Context) error { return failure })
			require.True(d, outcome == job.Ran && err != nil)
			runs, err := job.History(d.Context(), c, "a")
			require.NoError(d, err)
			assert.Equal(d, want, runs[0].Error)
		}
	})
}

func TestASlowRunDropsNoTickOfAnOutage(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		d.work = func(_ context.Context, tick time.Duration) error {
			if tick == 10*time.Second {
				time.Sleep(21 * time.Second)
			}
			return nil
		}
		d.instance(d.nodes.Client(d), "@every 10s")
		d.sleepUntil(5 * time.Second)
		time.AfterFunc(40*time.Second, d.nodes.Outage())
		d.sleepUntil(85 * time.Second)
		d.expect(10*time.Second, 0, 1, 2, 3, 4, 6, 7, 8)
	})
}

func TestCatchUpTriesAFailedTickAgainOnceAnotherSucceeds(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		d.work = func(context.Context, time.Duration) error {
			if since := time.Since(d.start); since > time.Minute && since < 150*time.Minute {
				return assert.AnError
			}
			return nil
		}
		d.instance(d.patient(), "@hourly", job.WithCatchUp(24*time.Hour))
		d.sleepUntil(190 * time.Minute)
		d.expect(time.Hour, 0, 3, 1, 2)
	})
}

func TestAnInstancePutsBackTheTicksOfThoseBeforeIt(t *testing.T) {
	withDiary(t, 1, func(d *diary) {
		start := func() func() { return d.instance(d.nodes.Client(d), "@every 1m", job.WithCatchUp(time.Hour)) }
		stop := start()
		d.sleepUntil(65 * time.Second)
		stop()
		start()
		d.sleepUntil(70 * time.Second)
		d.nodes.Restart(0)
		start()
		d.sleepUntil(125 * time.Second)
		d.expect(time.Minute, 0, 1, 2)
	})
}
