// Package cron finds the times of a cron expression. A library parses the expression and searches
// the calendar. This package adds what a change of the clock does to those times.
package cron

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	library "github.com/netresearch/go-cron"
)

// The limits. docs/jobs.md lists them.
const (
	maxBytes = 1024
	minEvery = 100 * time.Millisecond
	// longestGap is that of the 29th of February, around a year like 2100.
	longestGap = 9 * 366 * 24 * time.Hour
)

const everyHour = 1<<24 - 1

// As in a crontab, a day that is given by both its date and its weekday is either of them.
var parser = library.MustNewParser(library.Minute | library.Hour | library.Dom | library.Month | library.Dow | library.Descriptor | library.DowOrDom | library.Extended).
	WithMaxSearchYears(9)

var (
	// longName matches a day or a month that is written out. A crontab has only the first three letters.
	longName   = regexp.MustCompile(`\b((mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july|august|september|october|november|december)\b`)
	strayComma = regexp.MustCompile(`(^|[ ,]),|,( |$)`)
)

// Schedule is a set of times.
type Schedule struct {
	text     string
	zone     *time.Location
	calendar *library.SpecSchedule // in UTC, which stands for the face of the zone's clock
	every    time.Duration         // in place of a calendar
}

// Parse reads five fields, or a word such as @daily, after an optional CRON_TZ=. parseDuration
// reads what follows @every.
func Parse(text string, parseDuration func(string) (time.Duration, error)) (s Schedule, err error) {
	if len(text) > maxBytes {
		return s, fmt.Errorf("the schedule has %d bytes, and the limit is %d", len(text), maxBytes)
	}
	fields := strings.Fields(text)
	s.text, s.zone = strings.Join(fields, " "), time.UTC
	if err := s.parse(fields, parseDuration); err != nil {
		return s, fmt.Errorf("the schedule %q %w", s.text, err)
	}
	return s, nil
}

func (s *Schedule) parse(fields []string, parseDuration func(string) (time.Duration, error)) (err error) {
	if len(fields) > 0 && strings.Contains(fields[0], "=") {
		if s.zone, err = parseZone(fields[0]); err != nil {
			return err
		}
		fields = fields[1:]
	}
	switch spec := strings.ToLower(strings.Join(fields, " ")); {
	case len(fields) > 0 && strings.EqualFold(fields[0], "@every"):
		s.every, err = parseDuration(strings.Join(fields[1:], " "))
		return s.checkEvery(err)
	case strayComma.MatchString(spec):
		return errors.New("has a comma with nothing beside it: write a list without spaces, as in 9,17")
	case len(fields) != 5 && !strings.HasPrefix(spec, "@"):
		return fmt.Errorf("needs five fields, and has %d: minute, hour, day of the month, month and day of the week. Or write it like @daily or @every 10s", len(fields))
	default:
		parsed, err := parser.Parse("TZ=UTC " + longName.ReplaceAllStringFunc(spec, func(name string) string { return name[:3] }))
		if err != nil {
			return fmt.Errorf("is not valid: %w", err)
		}
		if s.calendar, _ = parsed.(*library.SpecSchedule); s.calendar == nil || s.Next(time.Now()).IsZero() {
			return errors.New("never falls due")
		}
		return nil
	}
}

func parseZone(field string) (*time.Location, error) {
	setting, name, _ := strings.Cut(field, "=")
	name = strings.Trim(name, `"'`)
	zone, err := time.LoadLocation(name)
	switch setting = strings.ToUpper(setting); {
	case setting != "CRON_TZ" && setting != "TZ":
		return nil, errors.New("has a setting that is not CRON_TZ")
	case name == "" || name == "Local":
		return nil, errors.New("must name a time zone that all instances share, such as Europe/Paris")
	case err != nil:
		return nil, fmt.Errorf("has an %w: write it like Europe/Paris. A Go program on a system without zones must import time/tzdata", err)
	default:
		return zone, nil
	}
}

func (s *Schedule) checkEvery(err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("has a bad period: %w", err)
	case s.every < minEvery || s.every > 366*24*time.Hour || s.every%time.Millisecond != 0:
		return fmt.Errorf("needs a period of whole milliseconds, from %v to a year", minEvery)
	case s.zone != time.UTC:
		return errors.New("has a time zone, which @every does not follow: write five fields")
	default:
		return nil
	}
}

// String returns the expression, with single spaces.
func (s Schedule) String() string { return s.text }

// Next returns the first time after t, in the schedule's zone, or zero if there is none.
//
// A time that the clock skips falls due at the skip, and one that it repeats only at first. An
// expression that names every hour is about no time of day, and simply follows the clock.
func (s Schedule) Next(t time.Time) time.Time {
	if s.every != 0 {
		return t.Truncate(s.every).Add(s.every).UTC()
	}
	t = t.In(s.zone)
	timeOfDay := s.calendar.Hour&everyHour != everyHour
	for shown := Face(t); ; shown = Face(t).Add(-time.Nanosecond) {
		changed, changes := t.ZoneBounds()
		if before := Face(changed.Add(-time.Nanosecond)); timeOfDay && !changed.IsZero() && before.After(shown) {
			shown = before
		}
		due := s.calendar.Next(shown)
		if due.IsZero() {
			return due
		}
		if !changes.IsZero() && !changes.After(t) { // as package time says on the last day of a leap year
			changes = t.Add(24 * time.Hour)
		}
		switch next := t.Add(due.Sub(Face(t))); {
		case changes.IsZero() || next.Before(changes):
			return next
		case timeOfDay && due.Before(Face(changes)):
			return changes
		}
		t = changes
	}
}

// Latest returns the last time that is not after t.
func (s Schedule) Latest(t time.Time) time.Time {
	// A search by halves, for the last moment after which there is such a time.
	from, to := t.Add(-longestGap), t
	for to.Sub(from) > time.Millisecond {
		if middle := from.Add(to.Sub(from) / 2); s.Next(middle).After(t) {
			to = middle
		} else {
			from = middle
		}
	}
	return s.Next(from)
}

// Face returns what t's clock shows, as a time in UTC.
func Face(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
