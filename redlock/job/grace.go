package job

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	// askEvery is how often a job asks during a grace, which can turn out to be shorter.
	askEvery = 250 * time.Millisecond
	// maxGraces ends the wait on a cache that keeps evicting, where one grace follows another.
	maxGraces = 2
)

// afterGrace repeats an attempt for as long as it fails for a grace. Every instance is refused
// then, so to give up would skip the tick.
func (c *call) afterGrace(ctx context.Context, opts []redlock.LockOption, err error) (outcome Outcome, _ error) {
	if graceEnd(err).IsZero() {
		return "", err
	}
	opts = append(slices.Clip(opts), redlock.WithMaxWait(0)) // any wait that was asked for is over
	limit := time.Now().Add(maxGraces * (time.Until(graceEnd(err)) + time.Second))
	for outcome == "" && !graceEnd(err).IsZero() && time.Now().Before(limit) {
		pause.For(ctx, nil, askEvery)
		if ctx.Err() != nil {
			return "", errors.Join(err, ctx.Err())
		}
		outcome, err = c.attempt(ctx, opts, nil)
	}
	return outcome, err
}

// graceEnd returns the end of the last grace behind a want of quorum, or zero if there is none.
func graceEnd(err error) (end time.Time) {
	answers, ok := errors.AsType[*redlock.QuorumError](err)
	if !ok || !errors.Is(err, redlock.ErrNoQuorum) {
		return end
	}
	for _, n := range answers.Nodes {
		if g, ok := errors.AsType[*reign.Grace](n.Err); ok && g.Until.After(end) {
			end = g.Until
		}
	}
	return end
}
