package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/examples/internal/example"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestTheTickRunsUntilItSucceeds(t *testing.T) {
	var out strings.Builder
	require.NoError(t, example.Run(t.Context(), "", &out, run))
	assert.Equal(t, `instance 1: ran, error: the mail server is down
instance 2: ran, error: <nil>
instance 3: already done, error: <nil>
`, out.String())
}
