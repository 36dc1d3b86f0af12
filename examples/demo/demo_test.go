package main

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(m)
}

func inProcess(t *testing.T) nodeSet {
	t.Helper()
	nodes, err := startInProcess()
	require.NoError(t, err)
	t.Cleanup(nodes.close)
	return nodes
}

func TestEveryClaimHolds(t *testing.T) {
	t.Parallel()
	var out strings.Builder
	err := play(t.Context(), &out, inProcess(t))
	require.NoError(t, err, out.String())
	assert.Equal(t, 6, strings.Count(out.String(), "✓"), out.String())
	assert.Equal(t, 3, strings.Count(out.String(), "killed"), out.String())
}

func TestFalseClaimFailsTheDemo(t *testing.T) {
	t.Parallel()
	nodes := inProcess(t)
	nodes.kill = func(int) error { return nil }
	var out strings.Builder
	require.ErrorContains(t, play(t.Context(), &out, nodes), "not true: a bare majority is left: 5 of 5")
	assert.NotContains(t, out.String(), "Every claim held")
}

func TestWithoutRedisServerTheNodesAreInProcess(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("REDIS_SERVER", "")
	nodes, err := startNodes()
	require.NoError(t, err)
	defer nodes.close()
	assert.Contains(t, nodes.kind, "in-process")
}

func TestWrongRedisServerIsReported(t *testing.T) {
	t.Setenv("REDIS_SERVER", filepath.Join(t.TempDir(), "no-such-server"))
	_, err := startNodes()
	assert.ErrorContains(t, err, "no-such-server")
}
