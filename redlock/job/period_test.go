package job_test

import (
	"math/rand/v2"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock/job"
)

const day = 24 * time.Hour

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	loc, err := time.LoadLocation(name)
	require.NoError(t, err)
	return loc
}

func TestTickIsTheStartOfThePeriod(t *testing.T) {
	for _, c := range []struct {
		what, zone string
		period     time.Duration
		now, want  string
	}{
		{"late", "UTC", time.Minute, "2026-05-06T10:00:53.9Z", "2026-05-06T10:00:00Z"},
		{"early by a tenth", "UTC", time.Minute, "2026-05-06T10:00:54Z", "2026-05-06T10:01:00Z"},
		{"early by 30 s", "UTC", day, "2026-05-06T23:59:30Z", "2026-05-07T00:00:00Z"},
		{"the last minute of a day", "UTC", day, "2026-05-06T23:59:00Z", "2026-05-06T00:00:00Z"},
		{"a week", "Asia/Tokyo", 7 * day, "2026-05-10T12:00:00Z", "2026-05-04T00:00:00+09:00"},
		{"an odd offset", "Asia/Kathmandu", time.Hour, "2026-05-06T10:00:00Z", "2026-05-06T15:00:00+05:45"},
		{"a day of 23 hours", "Europe/Berlin", day, "2026-03-29T23:00:00+02:00", "2026-03-29T00:00:00+01:00"},
		{"a day of 25 hours", "Europe/Berlin", day, "2026-10-25T23:30:00+01:00", "2026-10-25T00:00:00+02:00"},
		{"an hour, first time", "Europe/Berlin", time.Hour, "2026-10-25T02:30:00+02:00", "2026-10-25T02:00:00+02:00"},
		{"an hour, second time", "Europe/Berlin", time.Hour, "2026-10-25T02:30:00+01:00", "2026-10-25T02:00:00+01:00"},
		{"two hours, first time", "Europe/Berlin", 2 * time.Hour, "2026-10-25T02:30:00+02:00", "2026-10-25T02:00:00+02:00"},
		{"two hours, second time", "Europe/Berlin", 2 * time.Hour, "2026-10-25T02:30:00+01:00", "2026-10-25T02:00:00+02:00"},
		{"no midnight", "America/Havana", day, "2024-03-10T12:00:00-04:00", "2024-03-10T01:00:00-04:00"},
		{"two midnights", "America/Havana", day, "2024-11-03T00:00:00-05:00", "2024-11-03T00:00:00-04:00"},
	} {
		now, err := time.Parse(time.RFC3339, c.now)
		require.NoError(t, err)
		assert.Equal(t, c.want, job.Tick(now, c.period, zone(t, c.zone)).Format(time.RFC3339Nano), c.what)
	}
}

func TestTickWithoutALocationIsInUTC(t *testing.T) {
	now := time.Date(2026, 5, 6, 3, 0, 0, 0, zone(t, "Asia/Tokyo"))
	assert.Equal(t, time.Date(2026, 5, 5, 0, 0, 0, 0, time.UTC), job.Tick(now, day, nil))
}

func TestTickIsZeroForABadPeriod(t *testing.T) {
	for _, period := range []time.Duration{0, -time.Hour, 30, 1500 * time.Microsecond} {
		assert.Zero(t, job.Tick(time.Now(), period, nil), period)
	}
}

func TestTicksCutTimeIntoPeriodsAcrossClockChanges(t *testing.T) {
	var zones []*time.Location
	for _, name := range []string{
		"Europe/Berlin", "America/New_York", "America/Havana", "America/Santiago", "America/St_Johns",
		"Australia/Lord_Howe", "Pacific/Chatham", "Antarctica/Troll", "Africa/Casablanca",
	} {
		zones = append(zones, zone(t, name))
	}
	periods := []time.Duration{
		250 * time.Millisecond, time.Minute, 7 * time.Minute, 45 * time.Minute, time.Hour,
		90 * time.Minute, 2 * time.Hour, 6 * time.Hour, day, 7 * day,
	}
	random := rand.New(rand.NewPCG(1, 2))
	upTo := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	for range 10_000 {
		loc, period := zones[random.IntN(len(zones))], periods[random.IntN(len(periods))]
		change, _ := time.Date(2012, 1, 1, 0, 0, 0, 0, loc).Add(upTo(13 * 365 * day)).ZoneBounds()
		now := change.Add(upTo(4*period+time.Hour) - 2*period)
		early := min(period/10, 30*time.Second)
		tickAt := func(at time.Time) time.Time { return job.Tick(at, period, loc) }
		tick := tickAt(now)
		claim := func(holds bool, what string) {
			require.True(t, holds, "%s: %v, every %v, at %v gives %v", what, loc, period, now, tick)
		}

		claim(tick.Equal(tickAt(now.In(zones[random.IntN(len(zones))]))), "the caller's zone does not matter")
		claim(tick.Nanosecond()%1e6 == 0, "Once accepts it")
		claim(!tick.After(now.Add(early)), "it is not in the future")
		claim(now.Sub(tick) < 2*period+2*time.Hour, "it is recent")
		claim(!tickAt(now.Add(upTo(period))).Before(tick), "ticks never go back")
		claim(tickAt(tick.Add(-early)).Equal(tick), "an early firing gets it")
		claim(tickAt(tick.Add(-early-1)).Before(tick), "a still earlier one does not")
		if period == day {
			claim(tick.Format(time.DateOnly) == now.Add(early).Format(time.DateOnly), "it has the day's date")
			claim(tick.Add(-1).Day() != tick.Day(), "it is the day's first instant")
		}
	}
}
