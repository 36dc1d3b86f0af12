//go:build unix

package integration_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestFencingExampleRefusesAStoppedHoldersWriteInBothOrders(t *testing.T) {
	t.Parallel()
	program := filepath.Join(t.TempDir(), "fencing")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", program)
	build.Dir = "../examples/fencing"
	// Built as this test was, it finds its dependencies compiled already.
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		build.Args = append(build.Args, "-race")
	}
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	run := exec.CommandContext(t.Context(), program)
	run.Stderr = t.Output()
	output, err = run.Output()

	require.NoError(t, err, "%s", output)
	token := regexp.MustCompile(`\d{16}`)
	assert.IsIncreasing(t, token.FindAllString(string(output), -1))
	assert.Equal(t, `The stale write comes after the successor's write
  A stamps token N and reads 0
  A is stopped past its TTL of 1s
  B stamps token N and reads 0
  B writes 25
  A wakes, and its write of 10 is refused
  the balance is 25
The stale write comes between the successor's read and its write
  A stamps token N and reads 0
  A is stopped past its TTL of 1s
  B stamps token N and reads 0
  A wakes, and its write of 10 is refused
  B writes 25
  the balance is 25
`, token.ReplaceAllString(string(output), "N"))
}
