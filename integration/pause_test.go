//go:build unix

package integration_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestHolderPausedPastItsTTLHasLostForGood(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	holder := exec.CommandContext(within(t, 3*rig.Patience), os.Args[0])
	holder.Env = append(os.Environ(), holderEnv+"="+strings.Join(nodes.Addrs(), ","))
	holder.Stderr = os.Stderr
	stdin, err := holder.StdinPipe()
	require.NoError(t, err)
	stdout, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	t.Cleanup(func() { _ = holder.Wait() }) // the context kills it
	output := bufio.NewScanner(stdout)
	require.True(t, output.Scan())
	require.Equal(t, "held", output.Text())
	nodes.AwaitHeld(name) // or the slowest node's SET could be sent after the pause

	require.NoError(t, holder.Process.Signal(syscall.SIGSTOP))
	rival := rig.Locker(t, nodes.Addrs())
	require.NoError(t, mustLock(t, rival, redlock.WithTTL(pausedTTL)).Unlock(t.Context()))
	require.NoError(t, rival.Close())
	nodes.AwaitEmpty()
	nodes.Do("config", "resetstat")
	require.NoError(t, holder.Process.Signal(syscall.SIGCONT))

	for range 2 {
		_, err = fmt.Fprintln(stdin)
		require.NoError(t, err)
		require.True(t, output.Scan())
		assert.Equal(t, "extend lost: true, context lost: true", output.Text())
		time.Sleep(pausedTTL / 2)
	}
	for _, n := range nodes {
		assert.Zero(t, n.Calls("set", "pexpire"), "the key was written again")
		assert.Empty(t, n.Keys())
	}
}
