package job

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

// pollEvery is how often a stand-by asks whether it is still needed. A take-over
// does not wait for that: the lock wakes its waiters.
const pollEvery = time.Second

// WithStandBy makes [Once] stay for up to limit when the job is running, or the nodes
// are out of reach. If the run fails, one stand-by takes over at once, and if its
// holder dies, within a TTL. A minimum hold delays both. The job's period is a good
// limit. It does not bound the stand-by's own run, and zero means no standing by.
//
// Standing by ends with [AlreadyDone] or [SwitchedOff] within about a second of
// either, with [Busy] at the limit, and with an error when the context ends or an
// outage lasts until the limit.
//
// A call runs the function at most once. So if every run fails, each instance tries
// in turn and returns its own error: see [WithMaxAttempts].
//
// A longest wait in the policy or the lock options replaces limit. [Guard] ignores
// this option.
func WithStandBy(limit time.Duration) Option {
	return func(o *options) { o.standBy = limit }
}

// WithMaxAttempts makes [Once] skip a tick, as [GaveUp], when n runs of it have failed
// or died on any instances. It keeps a job that crashes its process from crashing
// every stand-by. n is at most 100, and zero means no limit.
//
// Attempts are counted in the job's [History]. If that cannot be read, the tick runs.
// [Guard] ignores this option.
func WithMaxAttempts(n int) Option {
	return func(o *options) { o.maxAttempts = n }
}

func (o options) check() error {
	switch {
	case o.badTimes != nil:
		return o.badTimes
	case o.catchUp < 0 || o.catchUp > core.MaxDuration:
		return fmt.Errorf("the window for catching up is %v, and must be from 0 to a year", o.catchUp)
	case o.standBy < 0:
		return fmt.Errorf("the limit on standing by is negative: %v", o.standBy)
	case o.maxAttempts < 0 || o.maxAttempts > keptRuns:
		return fmt.Errorf("the limit on attempts must be from 1 to %d, or 0 for none", keptRuns)
	}
	return nil
}

//go:embed attempts.lua
var attemptsSource string

var attemptsScript = scripts.New(attemptsSource)

// attempts returns the tick's runs among so many of the latest, without their labels and errors.
func (c *call) attempts(ctx context.Context, latest int) ([]Run, error) {
	return readRuns(ctx, c.engine, c.key, attemptsScript.With([]string{c.key, scripts.SideKey(c.key, "runs")}, latest, c.tick.UnixMilli()))
}

func (c *call) outOfAttempts(ctx context.Context, latest int) bool {
	if c.maxAttempts == 0 {
		return false
	}
	runs, err := c.attempts(ctx, latest)
	if err != nil && ctx.Err() == nil {
		c.engine.Log().Warn("redlock: attempts not counted", "job", c.name, "tick", c.tick, "error", err)
	}
	// While we have the lock no other run is under way, whatever a node that lags still shows.
	_, held := redlock.FromContext(ctx, c.name)
	attempts := 0
	for _, r := range runs {
		if r.State == redlock.RunFailed || r.State == redlock.RunDied || (held && r.State == redlock.RunRunning) {
			attempts++
		}
	}
	return attempts >= c.maxAttempts
}

// standByFor waits for the lock until the tick is settled, or the longest wait is over.
func (c *call) standByFor(ctx context.Context, opts []redlock.LockOption) (Outcome, error) {
	limited, deadline := c.settings.MaxWait > 0, time.Now().Add(c.settings.MaxWait)
	for {
		outcome, err := c.attemptWhileNeeded(ctx, opts)
		// The lock waits through an outage, but the look-up under it does not.
		outage := outcome == "" && !errors.Is(err, redlock.ErrClosed) && !round.IsHopeless(err) &&
			(errors.Is(err, redlock.ErrNoQuorum) || errors.Is(err, redlock.ErrLost))
		left := time.Until(deadline) - pollEvery
		if !outage || (limited && left <= 0) {
			return outcome, err
		}
		pause.For(ctx, nil, pollEvery)
		if ctx.Err() != nil {
			return "", errors.Join(err, ctx.Err())
		}
		if limited {
			opts = append(slices.Clip(opts), redlock.WithMaxWait(left))
		}
	}
}

// attemptWhileNeeded leaves the line once there is nothing to take over. To wait for
// the lock just to learn that would hold up later ticks, each time by any minimum hold.
func (c *call) attemptWhileNeeded(ctx context.Context, opts []redlock.LockOption) (Outcome, error) {
	waiting, leave := context.WithCancel(ctx)
	defer leave()
	watching, endWatch := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	var reason Outcome
	watcher.Go(func() {
		if reason = c.watch(watching); reason != "" {
			leave()
		}
	})
	// The work's context derives from waiting, so the watcher must be gone before it starts.
	stop := func() Outcome {
		endWatch()
		watcher.Wait()
		return reason
	}
	outcome, err := c.attempt(waiting, opts, stop)
	if stop() != "" {
		return reason, nil
	}
	return outcome, err
}

// watch returns why a stand-by is no longer needed, or nothing when ctx ends.
func (c *call) watch(ctx context.Context) Outcome {
	for pause.For(ctx, nil, pollEvery) {
		if !c.policy.Enabled.On() {
			return SwitchedOff
		}
		// An outage is the lock's to report. Attempts that this misses are counted under the lock.
		if settled, _, _ := c.settled(ctx, c.maxAttempts+1); settled != "" {
			return settled
		}
	}
	return ""
}
