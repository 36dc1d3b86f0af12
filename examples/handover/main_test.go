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

func TestTheHandleResumesOnce(t *testing.T) {
	var out strings.Builder
	require.NoError(t, example.Run(t.Context(), "", &out, run))
	assert.Equal(t, `detached: true
resumed
a second resume is refused: true
`, out.String())
}
