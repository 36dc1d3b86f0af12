package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/examples/internal/example"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestEachCandidateLeadsWithAGreaterTerm(t *testing.T) {
	var out strings.Builder
	require.NoError(t, example.Run(t.Context(), "", &out, run))
	var leaders []string
	var last int64
	for line := range strings.Lines(out.String()) {
		var leader string
		var term int64
		_, err := fmt.Sscanf(line, "%s leads in term %d", &leader, &term)
		require.NoError(t, err)
		assert.Greater(t, term, last)
		leaders, last = append(leaders, leader), term
	}
	assert.ElementsMatch(t, []string{"web-1", "web-2", "web-3"}, leaders)
}
