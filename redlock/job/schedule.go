package job

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	// maxSleep is how long a wait goes without a look at the clock, which may be set meanwhile. An
	// instance that wakes later than this has been suspended, and starts afresh.
	maxSleep = time.Minute
	// maxBacklog is the most ticks that are made up. It keeps clear of the oldest that the nodes keep.
	maxBacklog = keptTicks - 100
	// recordTimesEvery is how often a schedule's record is given its full life again.
	recordTimesEvery = 24 * time.Hour
)

var errCutShort = errors.New("a run lost its lock, and will be repeated")

//go:embed reruns.lua
var rerunsSource string

var rerunsScript = scripts.New(rerunsSource)

// WithCatchUp makes [Schedule] run every tick of the last window that has not succeeded, oldest first,
// where it would run only the latest. A tick that has failed is tried again after each later one that
// succeeds. The window is at most a year, and counts for at most 900 ticks.
func WithCatchUp(window time.Duration) Option {
	return func(o *options) { o.catchUp = window }
}

// Schedule calls fn once for each time of a cron expression, on one instance of many, until ctx ends.
//
// spec has five fields, or is @daily, @every 10s and the like. It is in UTC unless it begins with
// CRON_TZ= and a zone. A time of day that daylight saving skips runs once, just after the change, and
// one that it repeats runs once. A bad spec, or one that never falls due, is [redlock.ErrInvalid] at once.
//
// Each tick is run as by [Once], with every instance standing by: if a run fails or its instance dies,
// another takes over. A failure is logged, and is in the job's [History]. Ticks that fall due during an
// outage or a grace are run in order afterwards. Of those that fall due while no instance is up, or during
// one long run, only the latest is run, unless [WithCatchUp] is given. No tick is run from before the job
// first had this schedule.
//
// It returns nil when ctx has ended and fn has returned. Otherwise its error matches
// [redlock.ErrInvalid] or [redlock.ErrClosed], or [redlock.ErrNoQuorum] if waiting would not help, as
// with a wrong password.
func Schedule(ctx context.Context, c *redlock.Client, name, spec string,
	fn func(ctx context.Context, tick time.Time) error, opts ...Option,
) error {
	if fn == nil {
		return errs.Refuse(errNoFunction)
	}
	first, err := newCall(c, name, newOptions(slices.Concat([]Option{WithStandBy(core.MaxDuration)}, opts, []Option{WithSchedule(spec)})))
	if err != nil {
		return err
	}
	first.adopts = true
	s := scheduler{call: *first, work: fn, reruns: make(map[int64]int64)}
	if err := s.run(ctx); ctx.Err() == nil {
		return fmt.Errorf("job: %q: %w", name, err)
	}
	return nil
}

// scheduler is one call of Schedule. Its call's tick is the one that is next.
type scheduler struct {
	call
	work func(context.Context, time.Time) error
	// since is from when the job has had this schedule, and recorded is when the nodes were last told.
	since, recorded time.Time
	// overruns is the times, oldest first, in which runs went on for longer than the ticks are apart.
	overruns        []overrun
	failed          []time.Time // ticks to try again
	lookedForReruns time.Time
	reruns          map[int64]int64 // the versions of those that it has tried, by tick
}

// run returns when ctx ends, or with an error that time does not cure.
func (s *scheduler) run(ctx context.Context) error {
	start := time.Now()
	s.tick, s.since = s.times.Next(start), start
	if err := s.persist(ctx, s.renewTimes); err != nil {
		return err
	}
	s.tick = s.firstToRun(start)
	for {
		if err := s.awaitTick(ctx); err != nil {
			return err
		}
		settled, err := s.runTick(ctx, s.call)
		if err == nil {
			err = s.retryFailed(ctx, settled)
		}
		if err != nil {
			return err
		}
		s.noteOverruns(ctx)
		s.tick = s.after(s.tick, time.Now())
	}
}

// firstToRun returns the tick to begin with, if all up to a time may have been missed.
func (s *scheduler) firstToRun(now time.Time) time.Time {
	return s.backlogFrom(later(s.since, now.Add(-s.catchUp)), now)
}

// backlogFrom returns the first tick from a time on, but at least the latest, unless the job did
// not have this schedule yet. It leaves out what is more than a backlog ago.
func (s *scheduler) backlogFrom(from, now time.Time) time.Time {
	tick := s.times.Latest(now)
	if tick.Before(s.since) {
		return s.times.Next(s.since.Add(-time.Millisecond))
	}
	for range maxBacklog - 1 {
		earlier := s.times.Latest(tick.Add(-time.Millisecond))
		if earlier.Before(from) {
			break
		}
		tick = earlier
	}
	return tick
}

type overrun struct{ from, to time.Time }

// noteOverruns looks up how long the tick's runs took, on any instance, if the job has fallen behind.
func (s *scheduler) noteOverruns(ctx context.Context) {
	if s.times.Next(s.times.Next(s.tick)).After(time.Now()) {
		return
	}
	runs, _ := s.attempts(ctx, keptRuns) // without them, no tick is left out
	for _, r := range slices.Backward(runs) {
		o, last := overrun{r.Started, r.Started.Add(max(r.Took, s.settings.MinHold))}, len(s.overruns)-1
		switch {
		case s.times.Next(s.times.Next(o.from)).After(o.to):
		case last >= 0 && s.times.Next(s.overruns[last].to).After(o.from):
			s.overruns[last].to = later(s.overruns[last].to, o.to)
		default:
			s.overruns = append(s.overruns, o)
		}
	}
}

// after returns the tick to run after one. Of those that fell due during an overrun it leaves out all but
// the last, or a job that cannot keep up with its schedule would fall further and further behind.
func (s *scheduler) after(tick, now time.Time) time.Time {
	next := s.times.Next(tick)
	s.overruns = slices.DeleteFunc(s.overruns, func(o overrun) bool { return o.to.Before(next) })
	if len(s.overruns) > 0 && next.After(s.overruns[0].from) {
		next = later(next, s.backlogFrom(now.Add(-s.catchUp), s.overruns[0].to))
	}
	// After a long outage, as at a start, only so many are made up.
	due := next
	for range maxBacklog {
		if due = s.times.Next(due); due.After(now) {
			return next
		}
	}
	return s.backlogFrom(next, now)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// awaitTick does what else there is to do until the tick is due.
func (s *scheduler) awaitTick(ctx context.Context) error {
	every := s.engine.Leases().Rules.Horizon
	for {
		if time.Since(s.recorded) >= recordTimesEvery {
			_ = s.renewTimes(ctx) // it is tried again, and has days to succeed
		}
		if time.Since(s.lookedForReruns) >= every {
			if err := s.runReruns(ctx); err != nil {
				return err
			}
		}
		sleep := min(time.Until(s.tick), every, maxSleep)
		if sleep <= 0 {
			return ctx.Err()
		}
		wakes := time.Now().Round(0).Add(sleep) // by the wall clock, which goes on while the machine sleeps
		if err := s.sleep(ctx, sleep); err != nil {
			return err
		}
		if time.Since(wakes) > maxSleep {
			s.tick = later(s.tick, s.firstToRun(time.Now()))
		}
	}
}

func (s *scheduler) sleep(ctx context.Context, d time.Duration) error {
	if pause.For(ctx, s.engine.Leases().Stopping(), d) {
		return nil
	}
	return cmp.Or(ctx.Err(), errs.ErrClosed)
}

func (s *scheduler) renewTimes(ctx context.Context) error {
	since, err := s.recordTimes(ctx, s.since)
	if err == nil {
		s.since, s.recorded = since, time.Now()
	}
	return err
}

// persist repeats a step through an outage, and logs the first failure.
func (s *scheduler) persist(ctx context.Context, step func(context.Context) error) error {
	for first := true; ; first = false {
		err := step(ctx)
		if err == nil || errors.Is(err, errs.ErrInvalid) || errors.Is(err, errs.ErrClosed) || round.IsHopeless(err) {
			return err
		}
		if first && ctx.Err() == nil {
			s.engine.Log().Warn("redlock: job waits for the nodes", "job", s.name, "error", err)
		}
		if err := s.sleep(ctx, askEvery); err != nil {
			return err
		}
	}
}

// retryFailed is called after each tick. Once one has succeeded, the fault that failed others may have passed.
func (s *scheduler) retryFailed(ctx context.Context, settled bool) (err error) {
	if !settled {
		s.failed = append(s.failed, s.tick)
	}
	s.failed = slices.DeleteFunc(s.failed[max(len(s.failed)-maxBacklog, 0):], func(tick time.Time) bool { return time.Since(tick) >= s.catchUp })
	if settled {
		s.failed = slices.DeleteFunc(s.failed, func(tick time.Time) (done bool) {
			if c := s.call; err == nil {
				c.tick = tick
				done, err = s.runTick(ctx, c)
			}
			return done
		})
	}
	return err
}

// runTick sees one tick through, and reports false if this instance's run of it failed.
func (s *scheduler) runTick(ctx context.Context, c call) (settled bool, _ error) {
	var cutShort bool
	c.fn = func(ctx context.Context) error {
		err := s.work(ctx, c.tick)
		// Work that an outage has cut short did not fail by itself, and may have no stand-by.
		cause := context.Cause(ctx)
		cutShort = err != nil && errors.Is(cause, errs.ErrLost) && !errors.Is(cause, errs.ErrMaxHold) && !errors.Is(cause, errs.ErrForced)
		return err
	}
	err := s.persist(ctx, func(ctx context.Context) error {
		outcome, err := c.do(ctx)
		settled = err == nil || errors.Is(err, errTooOld)
		switch {
		case outcome == "" && !errors.Is(err, errTooOld):
			return err
		case outcome == Ran && cutShort:
			return errCutShort
		case outcome == Ran && err != nil && ctx.Err() == nil, errors.Is(err, errTooOld):
			s.engine.Log().Error("redlock: tick failed", "job", c.name, "tick", c.tick, "error", hidePasswords(err.Error()))
		}
		return nil
	})
	return settled && err == nil, err
}

// runReruns runs the ticks that an operator has asked for, and tries each request once.
func (s *scheduler) runReruns(ctx context.Context) error {
	s.lookedForReruns = time.Now()
	answers, _ := s.engine.Ask(ctx, s.key, rerunsScript.With(tickKeys(s.key)[:2]), round.Held{}) // they are asked for again
	wanted := make(map[int64]int64)
	for reply := range answers.Replies(quorum.Yes) {
		for i := 0; i < len(reply.Fields); i += 2 {
			tick := reply.Fields.Int(i)
			wanted[tick] = max(wanted[tick], reply.Fields.Int(i+1))
		}
	}
	for _, tick := range slices.Sorted(maps.Keys(wanted)) {
		c := s.call
		c.tick, c.maxAttempts = s.times.Latest(time.UnixMilli(tick)), 0
		if wanted[tick] <= s.reruns[tick] || c.tick.UnixMilli() != tick || !c.tick.Before(s.tick) {
			continue
		}
		s.reruns[tick] = wanted[tick]
		if _, err := s.runTick(ctx, c); err != nil {
			return err
		}
	}
	return nil
}
