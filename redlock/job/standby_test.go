package job_test

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

const ttl = 10 * time.Second // the default

var standBy = job.WithStandBy(time.Hour)

// runFor starts a run of tick 1 that takes d, and returns once it is under way.
func runFor(t *testing.T, c *redlock.Client, d time.Duration, result error, opts ...job.Option) {
	started := make(chan struct{})
	var run sync.WaitGroup
	t.Cleanup(run.Wait)
	run.Go(func() {
		outcome, _ := job.Once(t.Context(), c, name, tick(1), func(ctx context.Context) error {
			close(started)
			select {
			case <-time.After(d):
				return result
			case <-ctx.Done():
				time.Sleep(time.Second) // until Close is over, so that die lets no end be recorded
				return ctx.Err()
			}
		}, opts...)
		assert.Equal(t, job.Ran, outcome)
	})
	<-started
}

// die ends a client as a crash would: it stops renewing, and frees and records nothing.
func die(t *testing.T, c *redlock.Client) { assert.NoError(t, c.Close()) }

// fireWithin is fire that must return between two times from now.
func fireWithin(t *testing.T, from, to time.Duration, c *redlock.Client, want job.Outcome, opts ...job.Option) {
	t.Helper()
	start := time.Now()
	fire(t, c, want, tick(1), opts...)
	assert.WithinRange(t, time.Now(), start.Add(from), start.Add(to))
}

func TestAStandByTakesOverAtOnceFromAFailure(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		const work = 30500 * time.Millisecond
		runFor(t, nodes.Client(t), work, errWork)
		fireWithin(t, 0, 0, nodes.Client(t), job.Busy)
		fireWithin(t, work, work+50*time.Millisecond, nodes.Client(t), job.Ran, standBy)
	})
}

func TestAStandByTakesOverWithinATTLOfADeath(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		runner := nodes.Client(t)
		runFor(t, runner, time.Hour, nil)
		time.AfterFunc(15*time.Second, func() { die(t, runner) })
		fireWithin(t, 15*time.Second, 15*time.Second+ttl, nodes.Client(t), job.Ran, standBy)
	})
}

func TestAStandByLeavesAfterASuccessWithoutTheLock(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		paced := job.WithLockOptions(redlock.WithMinHold(time.Minute))
		runFor(t, nodes.Client(t), 5*time.Second, nil, paced)
		fireWithin(t, 5*time.Second, 6*time.Second, nodes.Client(t), job.AlreadyDone, standBy, paced)
		time.Sleep(time.Minute)
		fire(t, nodes.Client(t), job.Ran, tick(2))
	})
}

func TestWhatElseEndsAStandBy(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		const soon = 5500 * time.Millisecond
		c := nodes.Client(t)
		runFor(t, nodes.Client(t), time.Hour, nil)
		fireWithin(t, soon, soon, c, job.Busy, job.WithStandBy(soon))
		fireWithin(t, soon, soon, c, job.Busy, standBy, job.WithPolicy(&job.Policy{MaxWait: job.WaitUpTo(soon)}))

		policy := new(job.Policy)
		time.AfterFunc(soon, func() { policy.Enabled.Set(false) })
		fireWithin(t, soon, soon+time.Second, c, job.SwitchedOff, standBy, job.WithPolicy(policy))
		fireWithin(t, 0, 0, c, job.SwitchedOff, standBy, job.WithPolicy(policy))

		ctx, cancel := context.WithTimeout(t.Context(), soon)
		defer cancel()
		outcome, err := job.Once(ctx, c, name, tick(1), succeed, standBy)
		assert.Empty(t, outcome)
		assert.ErrorIs(t, err, context.DeadlineExceeded)

		time.AfterFunc(soon, func() { die(t, c) })
		_, err = job.Once(t.Context(), c, name, tick(1), succeed, standBy)
		assert.ErrorIs(t, err, redlock.ErrClosed)
	})
}

func TestTheLimitDoesNotCutAStandBysOwnRun(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		policy := new(job.Policy)
		outcome, err := job.Once(t.Context(), nodes.Client(t), name, tick(1), func(ctx context.Context) error {
			policy.Enabled.Set(false)
			time.Sleep(5 * time.Second)
			return ctx.Err()
		}, job.WithStandBy(time.Second), job.WithPolicy(policy))
		require.NoError(t, err)
		assert.Equal(t, job.Ran, outcome)
	})
}

func TestAStandByOutlastsAnOutageThatBeginsUnderItsLock(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var first sync.Once
		c := nodes.Client(t, redlock.WithHooks(redlock.Hooks{Wait: func(context.Context, []string) func(error) {
			return func(error) { first.Do(func() { time.AfterFunc(5*time.Second, nodes.Outage()) }) }
		}}))
		fireWithin(t, 5*time.Second, 5*time.Second+2*ttl, c, job.Ran, standBy)

		defer nodes.Outage()()
		start := time.Now()
		outcome, err := job.Once(t.Context(), c, name, tick(2), succeed, job.WithStandBy(20*time.Second))
		assert.Empty(t, outcome)
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
		assert.InDelta(t, 20, time.Since(start).Seconds(), 2)
	})
}

func TestWhenEveryRunFailsEachStandByTriesOnceUpToTheLimit(t *testing.T) {
	for limit, want := range map[int]map[job.Outcome]int{0: {job.Ran: 12}, 3: {job.Ran: 3, job.GaveUp: 9}} {
		bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
			clients := []*redlock.Client{nodes.Client(t), nodes.Client(t), nodes.Client(t)}
			var running atomic.Int32
			outcomes := make(chan job.Outcome)
			for i := range 12 {
				go func() {
					outcome, err := job.Once(t.Context(), clients[i%3], name, tick(1), func(context.Context) error {
						assert.EqualValues(t, 1, running.Add(1))
						defer running.Add(-1)
						time.Sleep(300 * time.Millisecond)
						return errWork
					}, standBy, job.WithMaxAttempts(limit))
					assert.Equal(t, outcome == job.Ran, err != nil, "%v", err)
					outcomes <- outcome
				}()
			}
			got := map[job.Outcome]int{}
			for range 12 {
				got[<-outcomes]++
			}
			assert.Equal(t, want, got)
			fire(t, clients[0], job.Ran, tick(2), standBy, job.WithMaxAttempts(limit))
		})
	}
}

func TestADeathCountsAsAnAttempt(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		runner := nodes.Client(t)
		runFor(t, runner, time.Hour, nil)
		time.AfterFunc(5*time.Second, func() { die(t, runner) })
		fireWithin(t, ttl, 5*time.Second+ttl, nodes.Client(t), job.GaveUp, standBy, job.WithMaxAttempts(1))
	})
}

func TestBadStandByOptionsAreRefused(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		for _, opt := range []job.Option{job.WithStandBy(-time.Second), job.WithMaxAttempts(-1), job.WithMaxAttempts(101)} {
			_, err := job.Once(t.Context(), nodes.Client(t), name, tick(1), succeed, opt)
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorContains(t, err, "the limit on")
		}
	})
}

func TestAJobWaitsOutAGraceHoweverShortItsOwnWait(t *testing.T) {
	for _, wait := range []job.Option{nil, job.WithStandBy(3 * time.Second), job.WithLockOptions(redlock.WithMaxWait(time.Second))} {
		bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
			c := nodes.Client(t)
			fire(t, c, job.Ran, tick(0))
			for i := range 3 {
				nodes.Restart(i)
			}
			time.Sleep(time.Second)
			start := time.Now()
			fire(t, c, job.Ran, tick(1), wait)
			assert.InDelta(t, 10*time.Second, time.Since(start), float64(2*time.Second))
		})
	}
}
