// Package job runs scheduled jobs on one instance of many, and wraps functions in
// a lock.
package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

// recordAgainAfter is the pause between tries at recording a tick.
const recordAgainAfter = 100 * time.Millisecond

// Outcome says what [Once] did. It is empty when an error kept it from deciding.
type Outcome string

// The outcomes.
const (
	Ran         Outcome = "ran"          // this instance called the function
	AlreadyDone Outcome = "already done" // the tick has succeeded before
	Busy        Outcome = "busy"         // a run for any tick, or its minimum hold, is under way
	SwitchedOff Outcome = "switched off" // by the policy
)

// Once runs fn for one tick of a job, unless that tick has succeeded before or the
// job is running. Every instance calls it with the same tick: the scheduled time,
// or what [Tick] makes of the present. The job's name is its lock's name.
//
// The lock is exclusive whatever the client's defaults are. If opts ask for a shared
// lock or permits, the error matches [redlock.ErrInvalid].
//
// An instance that does not run gets an outcome, logged to the client's logger, and
// no error. With [Ran] the error is as for [redlock.Client.Do].
//
// A tick is recorded only when fn returns nil, so a retry after a failure or a crash
// runs. The nodes remember a job's last 1,000 ticks, until 7 days after its last
// success. If enough of them lose the record, a late instance can repeat a tick.
func Once(ctx context.Context, c *redlock.Client, name string, tick time.Time,
	fn func(context.Context) error, opts ...Option,
) (Outcome, error) {
	o := newOptions(opts)
	// One attempt is enough: whoever has the lock is running the job.
	lockOpts := append([]redlock.LockOption{redlock.WithExclusive(), redlock.WithMaxWait(0)}, o.lockOptions()...)
	if err := checkTick(tick, fn); err != nil {
		return "", refuse(err)
	}
	settings, err := c.Settings(name, lockOpts...)
	switch {
	case err != nil:
		return "", fmt.Errorf("%w: %w", redlock.ErrNotAcquired, err)
	case settings.Kind != redlock.KindExclusive:
		return "", refuse(errors.New("a job cannot be shared or have permits, as its runs would overlap"))
	}
	r := run{client: c, ttl: settings.TTL, name: name, tick: tick}
	if settings.MaxWait == 0 && !o.policy.Enabled.On() {
		// There is no wait in which the switch could change. To take the lock anyway
		// would make an instance that is on skip the tick as busy.
		r.outcome = SwitchedOff
	} else {
		err = r.do(ctx, o.policy, fn, lockOpts)
	}
	if r.outcome != Ran && r.outcome != "" {
		c.Logger().Info("redlock: tick skipped", "job", name, "tick", tick, "outcome", string(r.outcome))
		return r.outcome, nil
	}
	return r.outcome, err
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

// refuse reports a bad argument as [redlock.Client.Do] would.
func refuse(problem error) error {
	return fmt.Errorf("%w: %w: %w", redlock.ErrNotAcquired, redlock.ErrInvalid, problem)
}

// run is one call of Once.
type run struct {
	client  *redlock.Client
	ttl     time.Duration
	name    string
	tick    time.Time
	outcome Outcome
}

func (r *run) do(ctx context.Context, policy *Policy, fn func(context.Context) error, opts []redlock.LockOption) error {
	// First without the lock, or instances that lag would keep the present tick out.
	// An outage is left to the lock, which may be set to wait through it.
	if done, _ := r.client.TickDone(ctx, r.name, r.tick); done {
		r.outcome = AlreadyDone
		return nil
	}
	err := r.client.Do(ctx, r.name, func(ctx context.Context) error {
		switch done, err := r.client.TickDone(ctx, r.name, r.tick); {
		case err != nil:
			return fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, r.name, err)
		case done:
			r.outcome = AlreadyDone
			return nil
		case !policy.Enabled.On():
			r.outcome = SwitchedOff
			return nil
		}
		r.outcome = Ran
		lock, _ := redlock.FromContext(ctx, r.name)
		lock.StartWork() // or the look-up would come off a minimum hold
		if err := fn(ctx); err != nil {
			return err
		}
		return r.record(ctx)
	}, opts...)
	if r.outcome == "" && ctx.Err() == nil && (errors.Is(err, redlock.ErrTaken) || errors.Is(err, redlock.ErrTooManyWaiters)) {
		r.outcome = Busy
	}
	return err
}

// record is called under the lock, so that the next holder finds the tick. It tries
// at least once, as the work is done whatever has become of ctx, and for a TTL at
// most, as nodes that are out of memory refuse it and still renew the lock.
func (r *run) record(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.ttl)
	defer cancel()
	for {
		err := r.client.RecordTick(context.WithoutCancel(ctx), r.name, r.tick)
		if err == nil {
			return nil
		}
		if !errors.Is(err, redlock.ErrClosed) {
			select {
			case <-time.After(recordAgainAfter):
				continue
			case <-ctx.Done():
			}
		}
		return fmt.Errorf("job: %q succeeded, but its tick was not recorded and may run again: %w", r.name, err)
	}
}
