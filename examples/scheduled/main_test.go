package main

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAStandByTakesOverAndMissedTicksAreCaughtUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		require.NoError(t, run(t.Context(), redlocktest.New(t, 3).Client(t), &out))
		assert.Equal(t, `tick 1 failed the mail server is down
tick 1 succeeded
tick 2 succeeded
tick 3 succeeded
`, out.String())
	})
}
