package addresses

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestTheCommandTakesGroupsAndClusters(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "redlock")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/redlock")
	build.Dir = "../.."
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Parallel() // only now, as the build would starve the other tests

	run := func(nodes string, args ...string) (string, error) {
		cmd := exec.CommandContext(t.Context(), binary, append([]string{"--node-timeout", "3s"}, args...)...)
		cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "REDLOCK_NODES=" + nodes, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
		output, err := cmd.CombinedOutput()
		assert.NotContains(t, string(output), "hunter")
		return string(output), err
	}
	secure := lone(t, rig.SentinelOptions{TLS: true, SentinelPassword: sentinelPassword, Password: password})
	secureURL := groupURL("redis://:"+sentinelPassword+"@", secure) + "&password=" + password
	text, err := run(secureURL, "--tls-ca", secure.CAFile, "run", "-n", name, "--", "echo", "in")
	require.NoError(t, err, text)
	assert.Equal(t, "in\n", text, "go-redis must print nothing")

	text, err = run(secureURL+"9", "--tls-ca", secure.CAFile, "doctor")
	require.Error(t, err, text)
	assert.Contains(t, text, "WRONGPASS")

	g, cluster := lone(t, rig.SentinelOptions{Password: password}), rig.StartCluster(t, rig.ClusterConfig{Password: password})
	mixed := clusterURL("redis://:"+password+"@", cluster) + "," + groupURL("redis://", g) + "&password=" + password + "," + rig.Start(t, 1)[0].Addr()
	text, err = run(mixed, "doctor")
	require.NoError(t, err, text)
	assert.Contains(t, text, "3 of 3")
}
