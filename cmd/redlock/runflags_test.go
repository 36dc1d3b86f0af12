package main

import (
	"testing"
	"time"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALateStartKeepsItsTick(t *testing.T) {
	night := time.Date(2026, 5, 6, 23, 59, 0, 0, time.UTC)
	for _, c := range []struct {
		flag, value string
		late        time.Duration
		want        time.Time
	}{
		{"once-per", "1d", 0, night.Truncate(day)},
		{"once-per", "1d", 31 * time.Second, night.Truncate(day)},
		{"once-per", "1d", 59 * time.Second, night.Add(time.Minute)},
		{"cron", "59 23 * * *", -time.Second, night},
		{"cron", "59 23 * * *", 31 * time.Second, night},
		{"cron", "59 23 * * *", 23 * time.Hour, night},
	} {
		var f runFlags
		flags := pflag.NewFlagSet("run", pflag.ContinueOnError)
		f.add(flags)
		require.NoError(t, flags.Set(c.flag, c.value))
		require.NoError(t, f.check(new(nodeFlags)))
		tick, period := f.tick(night.Add(c.late))
		assert.Equal(t, c.want, tick.UTC(), c)
		assert.Equal(t, day, period)
	}
}
