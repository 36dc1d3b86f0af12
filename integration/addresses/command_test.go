package addresses

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// command is the path of the redlock program.
type command string

func TestTheCommand(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "redlock")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/redlock")
	build.Dir = "../.."
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	t.Parallel() // only now, as the build would starve the other tests

	c := command(binary)
	t.Run("takes a group with TLS", c.takesAGroupWithTLS)
	t.Run("takes a mixed list", c.takesAMixedList)
	t.Run("waits for replicas", c.waitsForReplicas)
}

// run runs the words of line, and checks that no password is shown.
func (c command) run(t *testing.T, nodes, line string, env ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), string(c), strings.Fields(line)...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "REDLOCK_NODES=" + nodes, "GORACE=halt_on_error=1 atexit_sleep_ms=0"}, env...)
	output, err := cmd.CombinedOutput()
	assert.NotContains(t, string(output), "hunter")
	return string(output), err
}

func (c command) takesAGroupWithTLS(t *testing.T) {
	t.Parallel()
	g := lone(t, rig.SentinelOptions{TLS: true, SentinelPassword: sentinelPassword, Password: password})
	url, trust := groupURL("redis://:"+sentinelPassword+"@", g)+"&password="+password, "REDLOCK_TLS_CA="+g.CAFile
	output, err := c.run(t, url, "run --node-timeout 3s -n job -- echo in", trust)
	require.NoError(t, err, output)
	assert.Equal(t, "in\n", output, "go-redis must print nothing")

	output, err = c.run(t, url+"9", "doctor --node-timeout 3s", trust)
	require.Error(t, err, output)
	assert.Contains(t, output, "WRONGPASS")
}

func (c command) takesAMixedList(t *testing.T) {
	t.Parallel()
	g, cluster := lone(t, rig.SentinelOptions{Password: password}), rig.StartCluster(t, rig.ClusterConfig{Password: password})
	list := clusterURL("redis://:"+password+"@", cluster) + "," + groupURL("redis://", g) + "&password=" + password + ",redis://" + rig.Start(t, 1)[0].Addr()
	output, err := c.run(t, list, "doctor --node-timeout 3s")
	require.NoError(t, err, output)
	assert.Contains(t, output, "3 of 3")
}

func (c command) waitsForReplicas(t *testing.T) {
	t.Parallel()
	g := rig.StartGroup(t, 2)
	primary := g.Primary()
	output, err := c.run(t, primary.Addr(), "run --replica-acks 1 --ttl 2s -w 20 job -- true")
	require.NoError(t, err, output)
	assert.Positive(t, primary.Calls("wait"))

	g.Lag(g.Members[1])
	output, err = c.run(t, primary.Addr(), "run --ttl 2s -n second -- true", "REDLOCK_REPLICA_ACKS=1")
	require.Error(t, err, output)
	output, err = c.run(t, primary.Addr(), "run --replica-acks 0 -w 20 third -- true", "REDLOCK_REPLICA_ACKS=1")
	require.NoError(t, err, output)
}
