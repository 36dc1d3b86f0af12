package doctor

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "app:the-lock"
	// nodeTimeout is long enough that a busy machine makes no node look silent.
	nodeTimeout = 3 * time.Second

	exitNoQuorum = 69
	exitUnsafe   = 78
)

// binary is the path of the redlock program.
var binary string

func TestMain(m *testing.M) { rig.Main(m) }

// TestDoctor builds the program once, before any server can be starved by that.
func TestDoctor(t *testing.T) {
	binary = filepath.Join(t.TempDir(), "redlock")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/redlock")
	build.Dir = "../.."
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)

	for title, test := range map[string]func(*testing.T){
		"Sentinels' ports":               sentinelsPorts,
		"servers that refuse":            serversThatRefuse,
		"a server that holds writes":     aServerThatHoldsWrites,
		"the trial lock leaves nothing":  theTrialLockLeavesNothing,
		"shards given as nodes":          shardsGivenAsNodes,
		"every shard is checked":         everyShardIsChecked,
		"a prefix with a hash tag":       aPrefixWithAHashTag,
		"INFO without run_id":            infoWithoutRunID,
		"INFO without maxmemory":         infoWithoutMaxMemory,
		"hosted services":                hostedServices,
		"a young node":                   aYoungNode,
		"a grace that the client saw":    aGraceThatTheClientSaw,
		"a grace that cannot be dated":   aGraceThatCannotBeDated,
		"the first ACL":                  theFirstACL,
		"passwords":                      passwords,
		"a setting on one host only":     aSettingOnOneHostOnly,
		"a server that repeats AUTH":     aServerThatRepeatsAUTH,
		"advice for a group":             adviceForAGroup,
		"advice for independent masters": adviceForIndependentMasters,
	} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

// doctor runs the command, checks its exit code, and returns all that it printed. Every
// password here has "hunter" in it, and none may be shown.
func doctor(t *testing.T, code int, nodes []string, flags ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), binary, append([]string{"doctor", "--node-timeout", nodeTimeout.String()}, flags...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "REDLOCK_NODES=" + strings.Join(nodes, ","), "GORACE=halt_on_error=1 atexit_sleep_ms=0"}
	output, err := cmd.CombinedOutput()
	assert.Equal(t, code, cmd.ProcessState.ExitCode(), "%v\n%s", err, output)
	assert.NotContains(t, string(output), "hunter")
	return string(output)
}

func open(t *testing.T, nodes []string, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return rig.Open(t, nodes, append([]redlock.Option{redlock.WithNodeTimeout(nodeTimeout)}, opts...)...)
}

// agreed returns c's health, and checks that it has a quorum just if a lock can be taken and renewed.
func agreed(t *testing.T, c *redlock.Client) redlock.Health {
	t.Helper()
	health := c.Health(t.Context())
	lock, err := c.TryLock(t.Context(), name)
	if err == nil {
		err = lock.Extend(t.Context())
		_ = lock.Unlock(t.Context()) // it fails where the renewal did
	}
	assert.Equal(t, err == nil, health.Spare >= 0, "the lock: %v\nthe health: %+v", err, health)
	return health
}

func advice(h redlock.Health) string { return strings.Join(h.Advice, "\n") }

// urls puts the same text before each address.
func urls(start string, addrs []string) (list []string) {
	for _, addr := range addrs {
		list = append(list, start+addr)
	}
	return list
}
