package cli

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// isDead is a script that fails if the process runs. A stopped redlock leaves zombies.
func isDead(pid string) string { return "! grep -qs '^State:.[^ZX]' /proc/" + pid + "/status" }

func TestTheProcessTreeOfAStoppedRunIsDeadBeforeARivalStarts(t *testing.T) {
	for name, c := range map[string]struct{ flags, script string }{
		"default options":                   {"", "sh worker; true"},
		"another group with no environment": {"--ttl 4s", "(env -i timeout 60 sh worker &); sleep 60"},
		"once per day":                      {"--ttl 4s --once-per 1d", "sh worker; true"},
	} {
		t.Run(name, func(t *testing.T) {
			h, _ := withWorkers(t)
			holder := h.script(c.flags+" a", c.script)
			pid := h.pid("pid")
			h.script("b", isDead(pid)).exits(1)
			holder.signal(syscall.SIGSTOP)
			h.script("a", isDead(pid)).exits(0)
			assert.Contains(t, holder.signal(syscall.SIGCONT).exits(75).errs(), `lock lost: "a"`)
		})
	}
}

func TestTheGuardsDeadlineFollowsRenewals(t *testing.T) {
	h, _ := withWorkers(t)
	holder := h.script("--ttl 3s a", "sh worker")
	pid := h.pid("pid")
	time.Sleep(3500 * time.Millisecond)
	holder.signal(syscall.SIGSTOP)
	time.Sleep(100 * time.Millisecond)
	holder.signal(syscall.SIGCONT)
	assert.True(t, running(pid), "a short stop costs nothing")

	holder.signal(syscall.SIGSTOP)
	h.script("a", isDead(pid)).exits(0)
	holder.signal(syscall.SIGCONT).exits(75)
}

func TestAGuardThatWasStoppedSparesACommandWhoseLockWasRenewed(t *testing.T) {
	h, _ := withWorkers(t)
	holder := h.script("--ttl 3s a", "exec sh worker")
	pid := h.pid("pid")
	guard := guardOf(holder)
	require.NoError(t, guard.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = guard.Signal(syscall.SIGCONT) })
	time.Sleep(3500 * time.Millisecond)
	require.NoError(t, guard.Signal(syscall.SIGCONT))
	time.Sleep(300 * time.Millisecond)
	assert.True(t, running(pid))
	require.NoError(t, os.Remove(h.dir+"/worker"))
	holder.exits(0)
}

// guardOf finds the guard among the process's children.
func guardOf(p *process) *os.Process {
	t := p.host.t
	entries, err := os.ReadDir("/proc")
	require.NoError(t, err)
	for _, entry := range entries {
		status, _ := os.ReadFile("/proc/" + entry.Name() + "/status")
		if !strings.Contains(string(status), "\nPPid:\t"+strconv.Itoa(p.Process.Pid)+"\n") {
			continue
		}
		if line, _ := os.ReadFile("/proc/" + entry.Name() + "/cmdline"); strings.Contains(string(line), "__guard") {
			pid, _ := strconv.Atoi(entry.Name())
			guard, err := os.FindProcess(pid)
			require.NoError(t, err)
			return guard
		}
	}
	require.FailNow(t, "redlock has no guard")
	return nil
}
