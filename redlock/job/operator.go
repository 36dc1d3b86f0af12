package job

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/cron"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/scripts"
)

// What an operator can ask about jobs, beside their history.

// sideKinds are those of a job's keys that show it to exist. They all end in one letter, so one scan finds them.
var sideKinds = []string{"runs", "ticks", "times"}

// Names returns the sorted names of the jobs that the nodes remember. It uses SCAN, which visits
// every key of a server.
func Names(ctx context.Context, c *redlock.Client) (names []string, _ error) {
	engine := (*core.Client)(c)
	keys, err := engine.Admin().Scan(ctx, transport.Match{Suffix: "s" + scripts.ReservedSuffix})
	if err != nil {
		return nil, fmt.Errorf("redlock: listing jobs: %w", err)
	}
	for _, found := range keys {
		for _, kind := range sideKinds {
			key, isOfKind := scripts.OwnerOf(engine.Key(found), kind)
			if name, isOurs := strings.CutPrefix(key, engine.Key("")); isOfKind && isOurs {
				names = append(names, name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Rerun has a tick of a job run again, though it has succeeded. The next [Once] for that tick runs it.
// Instances that are in [Schedule] do so by themselves, within about a horizon, which is 10 s by default.
//
// If a run of the tick is under way, another follows it. Rerun does not wait for either.
func Rerun(ctx context.Context, c *redlock.Client, name string, tick time.Time) error {
	engine := (*core.Client)(c)
	if err := cmp.Or(engine.CheckName(name), checkTick(tick)); err != nil {
		return fmt.Errorf("job: %w: %w", redlock.ErrInvalid, err)
	}
	r, _, err := engine.Records().Find(ctx, tickRecord(engine.Key(name), tick), reign.Need{})
	if err == nil {
		if least := time.Now().Add(tickLife); r.Expires.Before(least) {
			r.Expires = least
		}
		r.Version = r.Withdrawn()
		err = engine.Records().Keep(ctx, r)
	}
	if err != nil {
		return fmt.Errorf("redlock: asking for a tick of %q again: %w", name, err)
	}
	return nil
}

// Missed returns the latest tick of a job's schedule that fell due by a time, if it has not succeeded and
// no later one has. Otherwise it returns zero. The error matches [ErrNoSchedule] unless [Schedule], or
// [Once] with [WithSchedule], has told the nodes the job's schedule. No tick from before then is missed.
func Missed(ctx context.Context, c *redlock.Client, name string, by time.Time) (time.Time, error) {
	runs, err := History(ctx, c, name)
	if err != nil {
		return time.Time{}, err
	}
	engine := (*core.Client)(c)
	stored, _, err := engine.Records().Find(ctx, timesRecord(engine.Key(name)), reign.Need{})
	if err == nil && stored.Version == 0 {
		err = ErrNoSchedule
	}
	var times cron.Schedule
	if err == nil {
		times, err = parseSchedule(stored.Note)
	}
	if err != nil {
		return time.Time{}, fmt.Errorf("redlock: reading the schedule of %q: %w", name, err)
	}
	tick := times.Latest(by)
	if tick.UnixMilli() < stored.Version || slices.ContainsFunc(runs, func(r Run) bool { return r.State == redlock.RunSucceeded && !r.Tick.Before(tick) }) {
		return time.Time{}, nil
	}
	return tick, nil
}
