package main

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/examples/internal/example"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAStandByTakesOverAndMissedTicksAreCaughtUp(t *testing.T) {
	var out strings.Builder
	require.NoError(t, example.Run(t.Context(), "", &out, run))
	assert.Equal(t, `03:00 succeeded on b
02:00 succeeded on b
01:00 succeeded on b
00:00 succeeded on b
00:00 failed on a the mail server is down
`, out.String())
}

func TestCatchingUpLeavesNoGapAndGoesBackADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		var sent []int
		var result error
		in := instance{client: redlocktest.New(t, 3).Client(t), job: "report", send: func(_ context.Context, tick time.Time) error {
			sent = append(sent, int(tick.Sub(start)/period))
			return result
		}}
		catchUp := func(hour int) []int {
			sent = nil
			require.ErrorIs(t, in.catchUp(t.Context(), start.Add(time.Duration(hour)*period)), result)
			return sent
		}
		assert.Equal(t, []int{0}, catchUp(0))
		result = errMail
		assert.Equal(t, []int{1}, catchUp(2))
		result = nil
		assert.Equal(t, []int{1, 2, 3}, catchUp(3))
		assert.Equal(t, 76, catchUp(100)[0])
	})
}
