package main

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

// oldestUseful is how late a tick is still worth running. It must stay within what the
// nodes remember, which is 8 days and 1,000 ticks.
const oldestUseful = 24 * time.Hour

// catchUp runs the ticks since the last that succeeded, oldest first, up to present.
// Every instance may call it at once.
func (in instance) catchUp(ctx context.Context, present time.Time) error {
	runs, err := job.History(ctx, in.client, in.job)
	if err != nil {
		return err
	}
	var last time.Time
	for _, r := range runs {
		if r.State == redlock.RunSucceeded && r.Tick.After(last) {
			last = r.Tick
		}
	}
	if last.IsZero() { // a new job has missed nothing
		last = present.Add(-period)
	}
	for tick := last.Add(period); !tick.After(present); tick = tick.Add(period) {
		if present.Sub(tick) > oldestUseful {
			continue
		}
		// Stop at a tick that is not done, so that the next call starts from it.
		if outcome, err := in.fire(ctx, tick); err != nil || (outcome != job.Ran && outcome != job.AlreadyDone) {
			return err
		}
	}
	return nil
}
