package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/examples/internal/example"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestCallsArePaced(t *testing.T) {
	var out strings.Builder
	require.NoError(t, example.Run(t.Context(), "", &out, run))
	calls := strings.Split(strings.TrimSpace(out.String()), "\n")
	require.Len(t, calls, 5)
	for i, call := range calls {
		at, err := time.ParseDuration(strings.TrimPrefix(call, "call at "))
		require.NoError(t, err)
		assert.GreaterOrEqual(t, at, time.Duration(i-1)*200*time.Millisecond)
	}
}
