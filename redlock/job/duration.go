package job

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"time"
)

// Duration is a [time.Duration] that decodes from text such as "30m", "1h 30m", "1d" or
// "45 seconds", in any case. A number other than 0 must have a unit, and the largest is
// the week. A day is 24 hours. "1M" is refused, as it may mean a month.
type Duration time.Duration

const (
	number = `(\d+\.?\d*|\.\d+)`
	spaces = `[\s\pZ]*`
)

var (
	bareNumber = regexp.MustCompile(`^` + number + `$`)
	firstTerm  = regexp.MustCompile(`^` + number + spaces + `(\pL+)` + spaces)

	errNotDuration = errors.New("is not a duration: write it like 500ms, 30s, 5m, 1h30m or 1d")
	errMonths      = errors.New("is not a duration: M may mean months, so write m for minutes, or d for days")
	errOverflow    = errors.New("is not a duration: it is far too long")
	errNegative    = errors.New("is negative")
)

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text changes nothing.
func (d *Duration) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if typed == "" {
		return nil
	}
	// Each error wraps its cause, which the command's flags show without the text.
	unsigned, negative := strings.CutPrefix(typed, "-")
	if !negative {
		unsigned = strings.TrimPrefix(typed, "+")
	}
	if bareNumber.MatchString(unsigned) {
		if strings.Trim(unsigned, "0.") != "" {
			return fmt.Errorf("job: the duration %s %w", typed, fmt.Errorf("needs a unit, such as %ss or %[1]sm", unsigned))
		}
		unsigned += "s"
	}
	total, err := sumTerms(unsigned)
	switch {
	case err != nil:
		return fmt.Errorf("job: %q %w", typed, err)
	case negative && total != 0:
		return fmt.Errorf("job: the duration %s %w", typed, errNegative)
	}
	*d = Duration(total)
	return nil
}

// sumTerms adds up numbers that each have a unit.
func sumTerms(text string) (total time.Duration, _ error) {
	mayBeMonths := false
	for first := true; first || text != ""; first = false {
		term := firstTerm.FindStringSubmatch(text)
		if term == nil {
			return 0, errNotDuration
		}
		short, times := unitOf(term[2])
		if times == 0 {
			return 0, errNotDuration
		}
		count, err := time.ParseDuration(term[1] + short)
		if err != nil || count > (math.MaxInt64-total)/times {
			return 0, errOverflow
		}
		total += count * times
		// Months would come first, and nobody counts seconds beside them.
		mayBeMonths = (first && term[2] == "M") || (mayBeMonths && !strings.HasSuffix(short, "s"))
		text = text[len(term[0]):]
	}
	if mayBeMonths {
		return 0, errMonths
	}
	return total, nil
}

// unitOf gives a unit as a multiple of one that [time.ParseDuration] knows, or 0 times.
func unitOf(word string) (short string, times time.Duration) {
	switch word = strings.ToLower(word); word {
	case "ns", "us", "µs", "μs": // the micro sign, and the Greek letter
		return word, 1
	case "ms", "msec", "millis", "millisecond", "milliseconds":
		return "ms", 1
	case "s", "sec", "secs", "second", "seconds":
		return "s", 1
	case "m", "min", "mins", "minute", "minutes":
		return "m", 1
	case "h", "hr", "hrs", "hour", "hours":
		return "h", 1
	case "d", "day", "days":
		return "h", 24
	case "w", "week", "weeks":
		return "h", 7 * 24
	default:
		return "", 0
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
