package job

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Duration is a [time.Duration] that decodes from text such as "30m", "1h 30m", "1d" or
// "45 seconds", in any case. A number other than 0 must have a unit, and the largest is
// the week. A day is 24 hours. "1M" is refused, as it may mean a month.
type Duration time.Duration

// maxSettingBytes bounds the text of a duration or a switch, which errors repeat.
const maxSettingBytes = 100

var errTooLong = fmt.Errorf("has over %d bytes", maxSettingBytes)

const spaces = `[\s\pZ]*`

var (
	bareNumber = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)
	firstTerm  = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)` + spaces + `(\pL+)` + spaces)

	unitWords = map[time.Duration]string{
		time.Nanosecond:    "ns",
		time.Microsecond:   "us µs μs", // the micro sign, and the Greek letter
		time.Millisecond:   "ms msec millis millisecond milliseconds",
		time.Second:        "s sec secs second seconds",
		time.Minute:        "m min mins minute minutes",
		time.Hour:          "h hr hrs hour hours",
		24 * time.Hour:     "d day days",
		7 * 24 * time.Hour: "w week weeks",
	}
)

// UnmarshalText implements [encoding.TextUnmarshaler]. Empty text changes nothing.
func (d *Duration) UnmarshalText(text []byte) error {
	typed := strings.TrimSpace(string(text))
	if len(typed) > maxSettingBytes {
		return fmt.Errorf("job: the duration %w", errTooLong)
	}
	terms := strings.TrimPrefix(typed, "+")
	// Each error wraps its cause, which the command's flags show without the text.
	switch isBare := bareNumber.MatchString(terms); {
	case typed == "":
		return nil
	case strings.HasPrefix(typed, "-"):
		return fmt.Errorf("job: the duration %s %w", typed, errors.New("is negative"))
	case isBare && strings.Trim(terms, "0.") != "":
		return fmt.Errorf("job: the duration %s %w", typed, fmt.Errorf("needs a unit, such as %ss or %[1]sm", terms))
	case isBare:
		terms += "s"
	}
	total, err := sumTerms(terms)
	if err != nil {
		return fmt.Errorf("job: %q %w", typed, err)
	}
	*d = Duration(total)
	return nil
}

// sumTerms adds up numbers that each have a unit.
func sumTerms(text string) (total time.Duration, _ error) {
	mayBeMonths := false
	for first := true; first || text != ""; first = false {
		term := firstTerm.FindStringSubmatch(text)
		if term == nil || unitOf(term[2]) == 0 {
			return 0, errors.New("is not a duration: write it like 500ms, 30s, 5m, 1h30m or 1d")
		}
		count, _ := strconv.ParseFloat(term[1], 64) // infinite if it is out of range
		unit := unitOf(term[2])
		length := math.Round(count * float64(unit))
		if length >= math.MaxInt64 || time.Duration(length) > math.MaxInt64-total {
			return 0, errors.New("is not a duration: it is far too long")
		}
		total += time.Duration(length)
		// Months would come first, and nobody counts seconds beside them.
		mayBeMonths = (first && term[2] == "M") || (mayBeMonths && unit > time.Second)
		text = text[len(term[0]):]
	}
	if mayBeMonths {
		return 0, errors.New("may mean months: write m for minutes, or d for days")
	}
	return total, nil
}

// unitOf returns 0 for a word that is no unit.
func unitOf(word string) time.Duration {
	for unit, words := range unitWords {
		if slices.Contains(strings.Fields(words), strings.ToLower(word)) {
			return unit
		}
	}
	return 0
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
