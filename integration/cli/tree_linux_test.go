package cli

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// withWorkers is setUp with two scripts, which end by themselves once the folder is gone.
// ./worker notes SIGTERM and carries on, and ./bystander would die of it.
func withWorkers(t *testing.T) (*host, rig.Set) {
	h, nodes := setUp(t)
	for file, start := range map[string]string{"worker": `trap "echo term >>log" TERM; echo $$ >pid`, "bystander": `echo $$ >$1`} {
		script := start + "\nwhile [ -e worker ]; do sleep 0.05; done\n"
		require.NoError(t, os.WriteFile(filepath.Join(h.dir, file), []byte(script), 0o600))
	}
	return h, nodes
}

// inOtherGroups has scripts whose worker is not in the command's process group.
var inOtherGroups = map[string]string{
	"timeout":                      "timeout 60 sh worker; true",
	"job control":                  "bash -c 'set -m; sh worker & wait'; true",
	"an orphan":                    "(timeout 60 sh worker &); sleep 60",
	"a worker with no environment": "timeout 60 env -i sh worker; true",
}

func TestAWorkerInAnotherGroupEndsWithTheLock(t *testing.T) {
	for name, script := range inOtherGroups {
		t.Run(name, func(t *testing.T) {
			h, _ := withWorkers(t)
			p := h.script("--grace 1s a", script)
			pid := h.pid("pid")
			rival := h.script("a", "! kill -0 "+pid)
			p.signal(syscall.SIGTERM).exits(143)
			rival.exits(0)
			assert.Contains(t, h.read("log"), "term")

			require.NoError(t, os.Remove(filepath.Join(h.dir, "pid")))
			p = h.script("a", script)
			pid = h.pid("pid")
			p.signal(syscall.SIGKILL).exits(137)
			rig.Eventually(t, "the guard to kill the worker", func() bool { return !running(pid) })
		})
	}
}

func TestAWorkerInAnotherGroupIsDeadBeforeARivalGetsALostLock(t *testing.T) {
	h, nodes := withWorkers(t)
	links := nodes.Links()
	holder := (&host{t, h.dir, strings.Join(links.Addrs(), ",")}).script("--ttl 3s a", "env -i timeout 60 sh worker; true")
	rival := h.script("a", "! kill -0 "+h.pid("pid"))
	links.Cut()
	holder.exits(75)
	rival.exits(0)
}

func TestMaxHoldStopsManyGroups(t *testing.T) {
	h, _ := withWorkers(t)
	h.script("--max-hold 2s --grace 200ms a", "for i in $(seq 30); do timeout 60 sleep 60 & echo $! >>pids; done; wait").exits(75)
	pids := strings.Fields(h.read("pids"))
	require.NotEmpty(t, pids)
	for _, pid := range pids {
		assert.False(t, running(pid))
	}
}

func TestTheLockIsHeldForAWorkerLeftInAnotherGroup(t *testing.T) {
	h, _ := withWorkers(t)
	p := h.script("-v a", "timeout 60 sh worker & until [ -s pid ]; do sleep 0.05; done; exit 4")
	h.await(p.stderr, "holding the lock")
	h.script("-n a", "true").exits(1)
	require.NoError(t, os.Remove(filepath.Join(h.dir, "worker")))
	p.exits(4)
}

func TestDaemonsAndTheCallersProcessesAreLeftAlone(t *testing.T) {
	for sig, code := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGKILL: 137} {
		t.Run(sig.String(), func(t *testing.T) {
			h, _ := withWorkers(t)
			// After the exec, the caller's processes are redlock's children.
			p := h.launch(h.command("sh", "-c", `sh bystander same & timeout 60 sh bystander other &
				until [ -s other ]; do sleep 0.05; done
				exec redlock run --grace 200ms a -- sh -c 'setsid sh bystander daemon & timeout 60 sh worker; true'`))
			worker, bystanders := h.pid("pid"), []string{h.pid("same"), h.pid("other"), h.pid("daemon")}
			p.signal(sig).exits(code)
			rig.Eventually(t, "the worker to die", func() bool { return !running(worker) })
			h.script("b", "sleep 0.2").exits(0) // time for a signal that went astray to act
			for _, pid := range bystanders {
				assert.True(t, running(pid))
			}
		})
	}
}

func TestADaemonDoesNotKeepTheLock(t *testing.T) {
	h, _ := withWorkers(t)
	h.script("a", "setsid sh bystander daemon &").exits(0)
	assert.True(t, running(h.pid("daemon")))
}
