package main

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const (
	day  = 24 * time.Hour
	week = 7 * day
	// longestDuration is the library's limit. Keeping to it also rules out overflow.
	longestDuration = 366 * day
)

var (
	bareNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)
	firstTerm  = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)\s*([a-z]+)\s*`)

	errNotDuration = errors.New("write a duration like 500ms, 30s, 5m, 1h30m or 1d")
	errTooLong     = errors.New("the limit is a year")
)

// duration is a flag's value, in which every number but 0 needs a unit.
type duration time.Duration

func (d *duration) Set(text string) error {
	text = strings.ToLower(strings.TrimSpace(text))
	if bareNumber.MatchString(text) {
		if strings.Trim(text, "0.") != "" {
			return fmt.Errorf("it needs a unit, such as %ss or %[1]sm", text)
		}
		text += "s"
	}
	var total time.Duration
	for {
		term := firstTerm.FindStringSubmatch(text)
		if term == nil || unitOf(term[2]) == 0 {
			return errNotDuration
		}
		// In seconds, so that decimal fractions are exact.
		count, err := time.ParseDuration(term[1] + "s")
		unit := unitOf(term[2])
		if err != nil || count.Seconds() > float64(longestDuration-total)/float64(unit) {
			return errTooLong
		}
		if unit < time.Second {
			total += count / (time.Second / unit)
		} else {
			total += count * (unit / time.Second)
		}
		if text = text[len(term[0]):]; text == "" {
			*d = duration(total)
			return nil
		}
	}
}

func unitOf(word string) time.Duration {
	switch word {
	case "ms", "msec", "millisecond", "milliseconds":
		return time.Millisecond
	case "s", "sec", "secs", "second", "seconds":
		return time.Second
	case "m", "min", "mins", "minute", "minutes":
		return time.Minute
	case "h", "hr", "hrs", "hour", "hours":
		return time.Hour
	case "d", "day", "days":
		return day
	case "w", "week", "weeks":
		return week
	default:
		return 0
	}
}

func (d *duration) String() string {
	if *d == 0 {
		return "0" // which --help does not show as a default
	}
	return time.Duration(*d).String()
}

func (*duration) Type() string { return "duration" }

// seconds is a duration in which a bare number means seconds, as in flock's -w.
type seconds struct{ duration }

func (s *seconds) Set(text string) error {
	if text = strings.TrimSpace(text); bareNumber.MatchString(text) {
		text += "s"
	}
	return s.duration.Set(text)
}
