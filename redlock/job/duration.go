package job

import (
	"encoding"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a [time.Duration] that decodes from text such as "30m" or "1h 30m".
// A number other than 0 must have a unit.
type Duration time.Duration

// spaceBesideUnit matches the spaces that can go without joining two numbers.
var spaceBesideUnit = regexp.MustCompile(`\s*([a-zµ]+)\s*`)

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text changes nothing.
func (d *Duration) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if typed == "" {
		return nil
	}
	parsed, err := time.ParseDuration(spaceBesideUnit.ReplaceAllString(typed, "$1"))
	if err == nil && parsed >= 0 {
		*d = Duration(parsed)
		return nil
	}
	if number, err := strconv.ParseFloat(typed, 64); err == nil && number > 0 {
		return fmt.Errorf("job: the duration %s needs a unit, such as %[1]ss or %[1]sm", typed)
	}
	return fmt.Errorf("job: %q is not a duration: write it like 500ms, 30s, 5m or 1h30m", typed)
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
