package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock/job"
)

func TestDurationsAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "250ms": 250 * time.Millisecond, "1.1s": 1100 * time.Millisecond, " 30 S ": 30 * time.Second,
		"1h30m": 90 * time.Minute, "1 hour 30 min": 90 * time.Minute, "1d": day, ".5d": 12 * time.Hour,
		"1w": 7 * day, "366d": 366 * day, "1H30M": 90 * time.Minute,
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
		var d duration
		require.NoError(t, seconds{&d}.Set(text), text)
		assert.Equal(t, want, time.Duration(d), text)
	}
}

func TestFlagsAndPoliciesReadTheSameDurations(t *testing.T) {
	units := []struct {
		size  time.Duration
		words string
	}{
		{7 * day, "w week weeks W"}, {day, "d day days D Days"}, {time.Hour, "h hr hrs hour hours H"},
		{time.Minute, "m min mins minute minutes MIN"}, {time.Second, "s sec secs second seconds S"},
		{time.Millisecond, "ms msec millis millisecond milliseconds MS"}, {time.Microsecond, "us µs μs"},
	}
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	for range 500 {
		var text string
		var want time.Duration
		for range 1 + random.IntN(3) {
			unit, quarters := units[random.IntN(len(units))], random.IntN(60)
			text += fmt.Sprint(float64(quarters)/4) + pick("", " ", "\u00a0") + pick(strings.Fields(unit.words)...) + pick("", " ", "\t")
			want += unit.size / 4 * time.Duration(quarters)
		}
		var flag duration
		var policy job.Duration
		require.NoError(t, flag.Set(text), text)
		require.NoError(t, policy.UnmarshalText([]byte(text)), text)
		assert.Equal(t, want, time.Duration(flag), text)
		assert.Equal(t, want, time.Duration(policy), text)
	}
}

func TestACapitalMIsRefusedWithWhatToWrite(t *testing.T) {
	withNodes(t, "")
	refused := func(line, subject string) {
		code, output := call(t, line)
		assert.Equal(t, exitUsage, code, line)
		assert.Contains(t, output, subject+` cannot be "1M": it may mean months: write m for minutes, or d for days`)
	}
	for _, flag := range []string{"--once-per", "--ttl", "--wait", "--node-timeout"} {
		refused("run "+flag+" 1M --help", flag)
	}
	t.Setenv("REDLOCK_HORIZON", "1M")
	refused("status a", "REDLOCK_HORIZON")
}
