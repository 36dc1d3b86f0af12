package job

import (
	"context"

	"github.com/goredlock/go-redlock/redlock"
)

// Run is one run of a job: its Tick, when it Started, how long it Took, the Label of
// the instance that ran it, its Error, and a State such as [redlock.RunDied].
type Run = redlock.Run

// History returns a job's latest 100 runs, newest first. If none of them succeeded,
// the last one gives way to the latest tick that did. A job that has never run has
// an empty history, and no error.
//
// The nodes keep the runs until 40 days after the last. A run is shown while any
// node that answers has it. One whose holder died is shown as running until its
// lock expires.
//
// The error matches [redlock.ErrNoQuorum] unless a majority answers.
func History(ctx context.Context, c *redlock.Client, name string) ([]Run, error) {
	return c.Runs(ctx, name)
}
