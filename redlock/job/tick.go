package job

import "time"

// maxEarly keeps the edge between two ticks off the whole minutes at which cron fires.
const maxEarly = 30 * time.Second

// Tick returns the start of the period that now falls in, so that instances which
// fire at slightly different times agree on the tick. Periods are counted on the
// clock of loc, or UTC if it is nil: a day starts at midnight, a week on Monday.
//
// A firing may be early by a tenth of the period, and at most 30 s. All instances
// must use the same period and location, wherever they run.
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
	now = now.Add(min(period/10, maxEarly)).In(loc)
	_, seconds := now.Zone()
	offset := time.Duration(seconds) * time.Second
	face := now.Add(offset).UTC().Truncate(period) // the tick as the clock shows it
	if period <= time.Hour {
		// The hour that daylight saving repeats has ticks of its own.
		return face.Add(-offset).In(loc)
	}
	// The offset may have changed since the period began.
	return time.Date(face.Year(), face.Month(), face.Day(), face.Hour(), face.Minute(), face.Second(), face.Nanosecond(), loc)
}
