package job

import (
	"time"

	"github.com/goredlock/go-redlock/internal/cron"
)

// maxEarly keeps the edge between two ticks off the whole minutes at which cron fires.
const maxEarly = 30 * time.Second

// Tick returns the start of the period that now falls in, so that instances which
// fire at slightly different times agree on the tick. Periods are counted on the
// clock of loc, or UTC if it is nil: a day starts at midnight, a week on Monday.
//
// A firing may be early by a tenth of the period, and at most 30 s. All instances
// must use the same period and location, wherever they run.
//
// When the clock is set back, periods of up to an hour have new ticks in the time
// that repeats, and longer ones do not. A period whose start the clock skips begins
// at the skip.
//
// The period must be a whole number of milliseconds. If not, Tick returns the zero
// time, which [Once] refuses.
func Tick(now time.Time, period time.Duration, loc *time.Location) time.Time {
	if period <= 0 || period%time.Millisecond != 0 {
		return time.Time{}
	}
	if loc == nil {
		loc = time.UTC
	}
	return periodStart(now.Round(0).Add(min(period/10, maxEarly)).In(loc), period)
}

func periodStart(t time.Time, period time.Duration) time.Time {
	shown := cron.Face(t).Truncate(period)
	start := t.Add(shown.Sub(cron.Face(t))) // unless the clock was changed meanwhile
	changed, _ := t.ZoneBounds()
	before := changed.Add(-time.Nanosecond)
	switch {
	case changed.IsZero(), period <= time.Hour && !start.Before(changed):
		return start
	case !cron.Face(before).Before(shown): // the clock had got this far before the change
		return periodStart(before, period)
	case start.Before(changed): // the change took it into this period
		return changed
	default:
		return start
	}
}
