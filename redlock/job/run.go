package job

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/record"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

var errPanic = errors.New("the function panicked, or ended its goroutine")

//go:embed store_run.lua
var storeRunSource string

var storeRunScript = scripts.New(storeRunSource)

// run calls the function under the lock, and records how that went. The outcome is empty if the lock
// or ctx ended while the start was being stored, as another instance may have the tick by then.
func (c *call) run(ctx context.Context, tick record.Record) (Outcome, error) {
	hold := core.HoldOf(ctx)
	e := c.storeStart(ctx, hold)
	result := errPanic // unless the function returns
	defer func() { c.storeEnd(ctx, hold, e, result) }()
	if c.recordsTimes {
		if _, err := c.recordTimes(ctx, c.tick); err != nil {
			c.engine.Log().Warn("redlock: schedule not recorded", "job", c.name, "error", err)
		}
	}
	if end := cmp.Or(hold.Err(), ctx.Err()); end != nil {
		result = end
		return "", fmt.Errorf("%w: %q: %w", redlock.ErrNotAcquired, c.name, end)
	}
	if !hold.Nested { // an outer lock's work is under way already
		hold.StartWork() // or the look-up would come off a minimum hold
	}
	result = errs.OfUser(c.fn(ctx))
	if result == nil {
		result = c.recordTick(ctx, tick)
	}
	return Ran, result
}

func (c *call) storeStart(ctx context.Context, hold core.Hold) entry {
	now := time.Now()
	holder, _ := format.ParseValue(hold.Value()) // our own
	e := entry{Run: Run{Tick: c.tick, Started: now, State: redlock.RunRunning, Label: holder.Label}, id: rand.Text(), hold: digest(hold.Value())}
	// A tick whose run has left the history is scored by its time, and must sort below those that stay.
	e.score = max(now.UnixMilli(), c.tick.UnixMilli())
	e.score = c.store(ctx, e, "")
	return e
}

// storeEnd replaces a run's start by its result.
func (c *call) storeEnd(ctx context.Context, hold core.Hold, e entry, result error) {
	start := e.encode()
	e.State, e.Took = redlock.RunSucceeded, time.Since(e.Started)
	if result != nil {
		// Work that is cut short often says no more than "context canceled".
		if lost := hold.Err(); errors.Is(lost, redlock.ErrLost) && !errors.Is(result, lost) {
			result = errors.Join(result, lost)
		}
		e.State, e.Error = redlock.RunFailed, shorten(hidePasswords(result.Error()))
	}
	c.store(ctx, e, start)
}

// store returns the highest score that a node gave the entry, as one of a majority has the run
// before. A history is not worth failing a job for, so it makes one attempt and logs a failure.
func (c *call) store(ctx context.Context, e entry, replaces string) (score int64) {
	call := storeRunScript.With([]string{scripts.SideKey(c.key, "runs")}, e.encode(), e.score, replaces, keptRuns, max(historyLife, c.memory(c.tick)).Milliseconds())
	answers, err := c.engine.Ask(context.WithoutCancel(ctx), c.key, call, round.Held{})
	if err != nil {
		c.engine.Log().Warn("redlock: run missing from the history", "job", c.name, "tick", c.tick, "error", err)
	}
	for reply := range answers.Replies(quorum.Yes) {
		score = max(score, reply.Fields.Int(0))
	}
	return max(score, e.score)
}
