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

func TestTheTenantsFollowTheWorkers(t *testing.T) {
	var out strings.Builder
	require.NoError(t, example.Run(t.Context(), "", &out, run))
	assert.Equal(t, `a starts: [a a a a a a]
b joins:  [a a a b b b]
a leaves: [b b b b b b]
`, out.String())
}
