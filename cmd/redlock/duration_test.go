package main

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "250ms": 250 * time.Millisecond, "1.1s": 1100 * time.Millisecond, " 30 S ": 30 * time.Second,
		"1h30m": 90 * time.Minute, "1 hour 30 min": 90 * time.Minute, "1d": day, ".5d": 12 * time.Hour,
		"1w": week, "366d": longestDuration,
	} {
		var d duration
		require.NoError(t, d.Set(text), text)
		assert.Equal(t, want, time.Duration(d), text)
	}
	for _, text := range []string{"", "30", "-1s", "s", "1h30", "1 2s", "1month", "1e3s", "367d", "300d 300d", "99999999999999w"} {
		assert.Error(t, new(duration).Set(text), text)
	}
}

func TestABareWaitIsInSeconds(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "5": 5 * time.Second, ".007": 7 * time.Millisecond, "2m": 2 * time.Minute} {
		var s seconds
		require.NoError(t, s.Set(text), text)
		assert.Equal(t, want, time.Duration(s.duration), text)
	}
}
