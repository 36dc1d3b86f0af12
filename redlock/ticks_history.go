package redlock

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/admin"
)

// RunState says how a [Run] went.
type RunState string

// The states of a run.
const (
	// RunRunning means that the run has not ended, and that a node still has its lock.
	RunRunning RunState = "running"
	// RunSucceeded means that the run ended without an error.
	RunSucceeded RunState = "succeeded"
	// RunFailed means that the run ended with an error.
	RunFailed RunState = "failed"
	// RunDied means that the run's lock is gone, and that no end was recorded: its
	// holder died, or could not reach the nodes.
	RunDied RunState = "died"
)

// Run is one run of a job. Its times are in UTC.
//
// A tick can be on record without its run, as when the first version of this library
// ran it. Such a Run has only Tick, and the state [RunSucceeded].
type Run struct {
	Tick    time.Time
	Started time.Time     // by the runner's clock
	Took    time.Duration // zero unless the run succeeded or failed
	Label   string        // who ran it: see WithLabel
	Error   string        // why it failed or died, in at most 1,000 bytes
	State   RunState
}

// BeginRun enters a run of a tick in the history that [Client.Runs] reads. ctx must
// run under the name's exclusive lock. Call end with the result before that lock is
// released, or the run is shown as having died. job.Once does all this.
//
// A history is not worth failing a job for. So each of the two steps makes one
// attempt, even if ctx has ended, and only logs a warning if no majority stores it.
// The error is for bad arguments, and matches [ErrInvalid].
func (c *Client) BeginRun(ctx context.Context, name string, tick time.Time) (end func(result error), err error) {
	if err := c.checkTick(name, tick); err != nil {
		return nil, usageError(err)
	}
	lock, held := FromContext(ctx, name)
	if !held {
		return nil, usageError(fmt.Errorf("the context does not run under the lock on %q", name))
	}
	warn := func(err error) {
		if err != nil {
			c.Logger().Warn("redlock: run missing from the history", "job", name, "tick", tick, "error", err)
		}
	}
	ctx = context.WithoutCancel(ctx)
	run, err := c.admin.BeginRun(ctx, name, lock.lease.ID(), tick)
	warn(err)
	return func(result error) {
		// Work that is cut short often says no more than "context canceled".
		if lost := lock.loss(); result != nil && lost != nil && !errors.Is(result, lost) {
			result = errors.Join(result, lost)
		}
		warn(c.admin.EndRun(ctx, name, run, result))
	}, nil
}

// Runs returns the runs that [Client.BeginRun] entered under name, and the ticks that
// [Client.RecordTick] recorded without one, newest first. Most programs call it as
// job.History, which gives its limits. The errors are as for [Client.TickDone].
func (c *Client) Runs(ctx context.Context, name string) ([]Run, error) {
	if err := c.options.checkName(name); err != nil {
		return nil, usageError(err)
	}
	stored, err := c.admin.Runs(ctx, name)
	if err != nil {
		return nil, fmt.Errorf("redlock: reading the history of %q: %w", name, err)
	}
	runs := make([]Run, len(stored))
	for i, r := range stored {
		runs[i] = newRun(r)
	}
	return runs, nil
}

func newRun(r admin.Run) Run {
	return Run{Tick: r.Tick, Started: r.Started, Took: r.Took, Label: r.Label, Error: r.Error, State: RunState(r.State)}
}
