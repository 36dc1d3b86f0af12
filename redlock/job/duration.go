package job

import (
	"encoding"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Duration is a [time.Duration] that decodes from text such as "30m", "1h 30m" or
// "45 seconds". A number other than 0 must have a unit, and the largest is the hour.
type Duration time.Duration

var (
	// spacedUnit takes in the spaces that can go without joining two numbers.
	spacedUnit = regexp.MustCompile(`\pZ*\pL+\pZ*`)
	bareNumber = regexp.MustCompile(`^\d*\.?\d+$`)
)

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text changes nothing.
func (d *Duration) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if typed == "" {
		return nil
	}
	switch parsed, err := time.ParseDuration(spacedUnit.ReplaceAllStringFunc(typed, shortUnit)); {
	case err != nil && bareNumber.MatchString(typed):
		return fmt.Errorf("job: the duration %s needs a unit, such as %[1]ss or %[1]sm", typed)
	case err != nil:
		return fmt.Errorf("job: %q is not a duration: write it like 500ms, 30s, 5m or 1h30m", typed)
	case parsed < 0:
		return fmt.Errorf("job: the duration %s is negative", typed)
	default:
		*d = Duration(parsed)
		return nil
	}
}

// shortUnit spells a unit as [time.ParseDuration] wants it.
func shortUnit(unit string) string {
	unit = strings.TrimSpace(unit)
	switch strings.ToLower(unit) {
	case "ms", "msec", "millis", "millisecond", "milliseconds":
		return "ms"
	case "s", "sec", "secs", "second", "seconds":
		return "s"
	case "min", "mins", "minute", "minutes": // not "M", which may mean months
		return "m"
	case "h", "hr", "hrs", "hour", "hours":
		return "h"
	default:
		return unit
	}
}

// UnmarshalJSON implements [json.Unmarshaler], so that a bare number is asked for
// its unit too.
func (d *Duration) UnmarshalJSON(data []byte) error { return unmarshalJSON(data, d) }

// MarshalText implements [encoding.TextMarshaler].
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// String returns the duration as [time.Duration] does.
func (d Duration) String() string { return time.Duration(d).String() }

// unmarshalJSON decodes a string's content, or any other value as it is spelled.
func unmarshalJSON(data []byte, into encoding.TextUnmarshaler) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	return into.UnmarshalText([]byte(text))
}
