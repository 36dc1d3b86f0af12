// Package job runs scheduled jobs on one instance of many, and wraps functions in
// a lock.
package job

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/record"
	"github.com/goredlock/go-redlock/redlock"
)

// Outcome says what [Once] did. It is empty when an error kept it from deciding.
type Outcome string

// The outcomes.
const (
	Ran         Outcome = "ran"          // this instance called the function
	AlreadyDone Outcome = "already done" // the tick has succeeded before
	Busy        Outcome = "busy"         // a run for any tick, or its minimum hold, is under way
	SwitchedOff Outcome = "switched off" // by the policy
	GaveUp      Outcome = "gave up"      // the tick has failed as often as WithMaxAttempts allows
)

// Once runs fn for one tick of a job, unless that tick has succeeded before or the
// job is running. Every instance calls it with the same tick: the scheduled time,
// or what [Tick] makes of the present. The job's name is its lock's name.
//
// By default an instance that finds the job running returns at once. With
// [WithStandBy] it stays, to take over if that run fails or its holder dies. Each
// run is entered in the job's [History].
//
// The lock is exclusive whatever the client's defaults are. If opts ask for a shared
// lock or permits, the error matches [redlock.ErrInvalid].
//
// If the nodes have just started or failed over, it waits until they grant locks again, even past
// the limit of its wait.
//
// An instance that does not run gets an outcome, logged to the client's logger, and
// no error. With [Ran] the error is as for [redlock.Client.Do].
//
// A tick is recorded only when fn returns nil, so a retry after a failure or a crash
// runs. The nodes remember a job's last 1,000 ticks, until 8 days after its last
// success. An older tick is [redlock.ErrInvalid]. This client puts its ticks back on a server that
// forgets them. So a tick is repeated only if its runner has gone, and every server that had it has
// lost it or is silent.
func Once(ctx context.Context, c *redlock.Client, name string, tick time.Time,
	fn func(context.Context) error, opts ...Option,
) (Outcome, error) {
	if fn == nil {
		return "", errs.Refuse(errNoFunction)
	}
	if err := checkTick(tick); err != nil {
		return "", errs.Refuse(err)
	}
	call, err := newCall(c, name, newOptions(opts))
	if err != nil {
		return "", err
	}
	call.tick, call.fn, call.recordsTimes = tick, fn, call.times != nil
	outcome, err := call.do(ctx)
	if outcome != Ran && outcome != "" {
		call.engine.Log().Info("redlock: tick skipped", "job", name, "tick", tick, "outcome", string(outcome))
		return outcome, nil
	}
	return outcome, err
}

var errNoFunction = errors.New("the function is nil")

// newCall checks a job's settings, and returns a call that lacks only its tick and its function.
func newCall(c *redlock.Client, name string, o options) (*call, error) {
	// Unless it stands by, one attempt is enough: whoever has the lock is running the job.
	lockOpts := append([]redlock.LockOption{redlock.WithExclusive(), redlock.WithMaxWait(o.standBy)}, o.lockOptions()...)
	if err := o.check(); err != nil {
		return nil, errs.Refuse(err)
	}
	settings, err := c.Settings(name, lockOpts...)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: %w", redlock.ErrNotAcquired, err)
	case settings.Kind != redlock.KindExclusive:
		return nil, errs.Refuse(errors.New("a job cannot be shared or have permits, as its runs would overlap"))
	}
	engine := (*core.Client)(c)
	return &call{options: o, client: c, engine: engine, lockOpts: lockOpts, settings: settings, name: name, key: engine.Key(name)}, nil
}

func checkTick(tick time.Time) error {
	switch {
	case tick.IsZero():
		return errors.New("the tick is zero, as job.Tick makes it for a period that is not a whole number of milliseconds")
	case tick.Nanosecond()%int(time.Millisecond) != 0:
		return errors.New("the tick looks like time.Now(), which no two instances share: pass the scheduled time, or use job.Tick")
	}
	return nil
}

// call is one instance's offer to run one tick.
type call struct {
	options
	client    *redlock.Client
	engine    *core.Client
	lockOpts  []redlock.LockOption
	settings  redlock.Settings
	name, key string
	tick      time.Time
	// adopts has it put back a tick that another instance ran, as that one may be gone by then.
	adopts bool
	// recordsTimes has it record the job's schedule before the run, as no scheduler does that.
	recordsTimes bool
	fn           func(context.Context) error
}

func (c *call) do(ctx context.Context) (outcome Outcome, err error) {
	opts, waits := c.lockOpts, c.settings.MaxWait != 0
	standsBy := waits && c.standBy > 0
	if (!waits || standsBy) && !c.policy.Enabled.On() {
		// To take the lock anyway would make an instance that is on skip the tick as busy.
		// Only a plain wait goes on, as the switch could change during it.
		return SwitchedOff, nil
	}
	// First without the lock, or instances that lag would keep the present tick out.
	// An outage is left to the lock, which may be set to wait through it.
	if settled, _, err := c.settled(ctx, keptRuns); settled != "" {
		return settled, nil
	} else if errors.Is(err, errs.ErrInvalid) {
		return "", errs.About(errs.ErrNotAcquired, []string{c.name}, err)
	}
	if standsBy {
		outcome, err = c.standByFor(ctx, opts)
	} else {
		outcome, err = c.attempt(ctx, opts, nil)
	}
	if outcome == "" {
		return c.afterGrace(ctx, opts, err)
	}
	return outcome, err
}

// settled returns why no instance is to run the tick any more, or nothing, and the tick's record.
// It counts the attempts among so many of the latest runs.
func (c *call) settled(ctx context.Context, runs int) (Outcome, record.Record, error) {
	switch found, err := c.findTick(ctx); {
	case err != nil:
		return "", found, err
	case found.Stands():
		return AlreadyDone, found, nil
	case c.outOfAttempts(ctx, runs):
		return GaveUp, found, nil
	default:
		return "", found, nil
	}
}

// attempt waits for the lock, and runs the tick if that is still to do. held, if set, is called
// first under the lock, and can give a reason to skip.
func (c *call) attempt(ctx context.Context, opts []redlock.LockOption, held func() Outcome) (outcome Outcome, _ error) {
	err := c.client.Do(ctx, c.name, func(ctx context.Context) (err error) {
		if held != nil {
			outcome = held()
		}
		var found record.Record
		if outcome == "" {
			outcome, found, err = c.settled(ctx, keptRuns)
		}
		switch {
		case outcome != "":
			return nil
		case err != nil || ctx.Err() != nil:
			return fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, c.name, cmp.Or(err, ctx.Err()))
		case !c.policy.Enabled.On():
			outcome = SwitchedOff
			return nil
		}
		outcome, err = c.run(ctx, found)
		return err
	}, opts...)
	if outcome == "" && ctx.Err() == nil && (errors.Is(err, redlock.ErrTaken) || errors.Is(err, redlock.ErrTooManyWaiters)) {
		outcome = Busy
	}
	return outcome, err
}
