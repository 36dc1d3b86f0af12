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
// success. If all that answer have lost it, a late instance can repeat a tick.
func Once(ctx context.Context, c *redlock.Client, name string, tick time.Time,
	fn func(context.Context) error, opts ...Option,
) (Outcome, error) {
	o := newOptions(opts)
	// Unless it stands by, one attempt is enough: whoever has the lock is running the job.
	lockOpts := append([]redlock.LockOption{redlock.WithExclusive(), redlock.WithMaxWait(o.standBy)}, o.lockOptions()...)
	if err := cmp.Or(checkTick(tick, fn), o.check()); err != nil {
		return "", errs.Refuse(err)
	}
	settings, err := c.Settings(name, lockOpts...)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", redlock.ErrNotAcquired, err)
	case settings.Kind != redlock.KindExclusive:
		return "", errs.Refuse(errors.New("a job cannot be shared or have permits, as its runs would overlap"))
	}
	engine := (*core.Client)(c)
	outcome, err := (&call{o, c, engine, settings, name, engine.Key(name), tick, fn}).do(ctx, lockOpts)
	if outcome != Ran && outcome != "" {
		engine.Log().Info("redlock: tick skipped", "job", name, "tick", tick, "outcome", string(outcome))
		return outcome, nil
	}
	return outcome, err
}

func checkTick(tick time.Time, fn func(context.Context) error) error {
	switch {
	case fn == nil:
		return errors.New("the function is nil")
	case tick.IsZero():
		return errors.New("the tick is zero, as job.Tick makes it for a period that is not a whole number of milliseconds")
	case tick.Nanosecond()%int(time.Millisecond) != 0:
		return errors.New("the tick looks like time.Now(), which no two instances share: pass the scheduled time, or use job.Tick")
	}
	return nil
}

// call is one call of Once.
type call struct {
	options
	client    *redlock.Client
	engine    *core.Client
	settings  redlock.Settings
	name, key string
	tick      time.Time
	fn        func(context.Context) error
}

func (c *call) do(ctx context.Context, opts []redlock.LockOption) (outcome Outcome, err error) {
	waits := c.settings.MaxWait != 0
	standsBy := waits && c.standBy > 0
	if (!waits || standsBy) && !c.policy.Enabled.On() {
		// To take the lock anyway would make an instance that is on skip the tick as busy.
		// Only a plain wait goes on, as the switch could change during it.
		return SwitchedOff, nil
	}
	// First without the lock, or instances that lag would keep the present tick out.
	// An outage is left to the lock, which may be set to wait through it.
	if settled, _ := c.settled(ctx); settled != "" {
		return settled, nil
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

// settled returns why no instance is to run the tick any more, or nothing.
func (c *call) settled(ctx context.Context) (Outcome, error) {
	switch done, err := c.tickDone(ctx); {
	case err != nil:
		return "", err
	case done:
		return AlreadyDone, nil
	case c.outOfAttempts(ctx):
		return GaveUp, nil
	default:
		return "", nil
	}
}

// attempt waits for the lock, and runs the tick if that is still to do. held, if set, is called
// first under the lock, and can give a reason to skip.
func (c *call) attempt(ctx context.Context, opts []redlock.LockOption, held func() Outcome) (outcome Outcome, _ error) {
	err := c.client.Do(ctx, c.name, func(ctx context.Context) (err error) {
		if held != nil {
			outcome = held()
		}
		if outcome == "" {
			outcome, err = c.settled(ctx)
		}
		switch {
		case outcome != "":
			return nil
		case err != nil || ctx.Err() != nil: // a look-up that was cut short may have missed the node that remembers
			return fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, c.name, cmp.Or(err, ctx.Err()))
		case !c.policy.Enabled.On():
			outcome = SwitchedOff
			return nil
		}
		outcome = Ran
		return c.run(ctx)
	}, opts...)
	if outcome == "" && ctx.Err() == nil && (errors.Is(err, redlock.ErrTaken) || errors.Is(err, redlock.ErrTooManyWaiters)) {
		outcome = Busy
	}
	return outcome, err
}
