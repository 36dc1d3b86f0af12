package cron

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func parse(t *testing.T, text string) Schedule {
	s, err := Parse(text, time.ParseDuration)
	require.NoError(t, err)
	return s
}

func TestTheTimesOfASchedule(t *testing.T) {
	const newYork = "CRON_TZ=America/New_York "
	for text, times := range map[string][]string{ // a start, and the times after it
		"0 3 * * *":                {"2026-05-06T03:00:00Z", "2026-05-07T03:00:00Z"},
		"\t0  3 * * Mon-FRI\r\n":   {"2026-05-08T03:00:00Z", "2026-05-11T03:00:00Z"},
		"0 0 * June Monday":        {"2026-05-06T00:00:00Z", "2026-06-01T00:00:00Z"},
		"0 0 L * *":                {"2026-05-06T00:00:00Z", "2026-05-31T00:00:00Z", "2026-06-30T00:00:00Z"},
		"0 0 * * MON#2":            {"2026-05-06T00:00:00Z", "2026-05-11T00:00:00Z", "2026-06-08T00:00:00Z"},
		"0 0 * * 7":                {"2026-05-06T00:00:00Z", "2026-05-10T00:00:00Z"},
		"0 0 13 * 5":               {"2026-05-06T00:00:00Z", "2026-05-08T00:00:00Z", "2026-05-13T00:00:00Z"},
		"0 0 29 2 *":               {"2096-03-01T00:00:00Z", "2104-02-29T00:00:00Z"},
		"@Monthly":                 {"2026-05-06T00:00:00Z", "2026-06-01T00:00:00Z"},
		"@every 10s":               {"2026-05-06T00:00:03Z", "2026-05-06T00:00:10Z", "2026-05-06T00:00:20Z"},
		"TZ=Asia/Kolkata @daily":   {"2026-05-06T00:00:00Z", "2026-05-07T00:00:00+05:30"},
		newYork + "30 2 * * *":     {"2026-03-07T03:00:00-05:00", "2026-03-08T03:00:00-04:00", "2026-03-09T02:30:00-04:00"},
		newYork + "*/20 2 * * *":   {"2026-03-07T03:00:00-05:00", "2026-03-08T03:00:00-04:00", "2026-03-09T02:00:00-04:00"},
		newYork + "0 2,3 * * *":    {"2026-03-07T04:00:00-05:00", "2026-03-08T03:00:00-04:00", "2026-03-09T02:00:00-04:00"},
		newYork + "30 1 * * *":     {"2026-11-01T00:00:00-04:00", "2026-11-01T01:30:00-04:00", "2026-11-02T01:30:00-05:00"},
		newYork + "45 1 * * *":     {"2026-11-01T01:10:00-05:00", "2026-11-02T01:45:00-05:00"},
		newYork + "30 * * * *":     {"2026-11-01T01:00:00-04:00", "2026-11-01T01:30:00-04:00", "2026-11-01T01:30:00-05:00"},
		newYork + "0 12 * * *":     {"2040-12-30T13:00:00-05:00", "2040-12-31T12:00:00-05:00", "2041-01-01T12:00:00-05:00"},
		"TZ=America/Havana @daily": {"2026-03-07T12:00:00-05:00", "2026-03-08T01:00:00-04:00", "2026-03-09T00:00:00-04:00"},
	} {
		s := parse(t, text)
		at, err := time.Parse(time.RFC3339, times[0])
		require.NoError(t, err)
		for _, want := range times[1:] {
			at = s.Next(at)
			require.Equal(t, want, at.Format(time.RFC3339), text)
		}
	}
}

func TestADailyTimeFallsDueOnceOnEachDayOfEveryZone(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for _, zone := range []string{"Europe/Paris", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca", "Antarctica/Troll"} {
		for hour := range 4 {
			s := parse(t, fmt.Sprintf("CRON_TZ=%s %d %d * * *", zone, dice.IntN(60), hour))
			at := s.Next(time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC))
			for range 740 {
				next := s.Next(at)
				require.Equal(t, Face(at).AddDate(0, 0, 1).YearDay(), next.YearDay(), "%v after %v", s, at)
				if dice.IntN(20) == 0 {
					require.Equal(t, at, s.Latest(at.Add(time.Duration(dice.Int64N(int64(next.Sub(at)))))), s)
					require.Equal(t, next, s.Latest(next), s)
				}
				at = next
			}
		}
	}
}

func TestABadScheduleNamesItsCause(t *testing.T) {
	for text, cause := range map[string]string{
		"":                             "and has 0",
		"0 0 3 * * *":                  "and has 6",
		"CRON_TZ=UTC":                  "and has 0",
		"61 * * * *":                   "is not valid",
		"*/0 * * * *":                  "is not valid",
		"0 9, 17 * *":                  "has a comma",
		"@reboot":                      "is not valid",
		"0 0 30 2 *":                   "never falls due",
		"@manual":                      "never falls due",
		"CRON_TZ=Mars/Base @daily":     "unknown time zone",
		"CRON_TZ=Local @daily":         "all instances share",
		"MAILTO=ann @daily":            "not CRON_TZ",
		"@every 0s":                    "from 100ms to a year",
		"@every 10":                    "has a bad period",
		"CRON_TZ=Asia/Tokyo @every 1h": "does not follow",
		strings.Repeat("*", 1<<20):     "the limit is 1024",
	} {
		_, err := Parse(text, time.ParseDuration)
		assert.ErrorContains(t, err, cause)
	}
}
