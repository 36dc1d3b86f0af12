package job

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/cron"
	"github.com/goredlock/go-redlock/internal/record"
	"github.com/goredlock/go-redlock/scripts"
)

// A job's schedule is on record, with the time from which it has had it as the version. That tells a
// tick that was missed from one that nobody was to run, as before a job's first deployment.

const schedules record.Kind = "schedules"

// WithSchedule tells [Once] the job's schedule, written as for [Schedule], where another scheduler
// calls it. The nodes then remember the ticks of a monthly or yearly job for long enough, and [StatusOf]
// can tell when one was missed.
func WithSchedule(spec string) Option {
	times, err := parseSchedule(spec)
	return func(o *options) { o.times, o.badTimes = &times, err }
}

func parseSchedule(spec string) (cron.Schedule, error) { return cron.Parse(spec, parseDuration) }

func parseDuration(text string) (time.Duration, error) {
	var d Duration
	err := d.UnmarshalText([]byte(text))
	if err != nil {
		return 0, fmt.Errorf("it %w", errors.Unwrap(err))
	}
	return time.Duration(d), nil
}

func timesRecord(key string) record.Record {
	return record.InKey(schedules, scripts.SideKey(key, "times"))
}

// memory is for how long a tick's success must be remembered: until well after the next two. With a schedule
// that is as long as the history, so that a job which is listed can also be found to have missed a tick.
func (o options) memory(tick time.Time) time.Duration {
	if o.times == nil {
		return tickLife
	}
	return historyLife + o.catchUp + o.times.Next(o.times.Next(tick)).Sub(tick)
}

// recordTimes has the schedule remembered for as long as the tick, and returns from when the job has had it.
func (c *call) recordTimes(ctx context.Context, from time.Time) (since time.Time, _ error) {
	r, _, err := c.engine.Records().Find(ctx, timesRecord(c.key), c.need())
	if err != nil {
		return since, err
	}
	if r.Note != c.times.String() {
		r.Version, r.Note = max(from.UnixMilli(), r.Version+1), c.times.String()
	}
	r.Expires = time.Now().Add(c.memory(c.tick))
	return time.UnixMilli(r.Version), c.engine.Records().Keep(ctx, r)
}
