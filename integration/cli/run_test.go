//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestCommandsTakeTurnsWithAMinorityDown(t *testing.T) {
	h, nodes := setUp(t)
	nodes[0].Kill()
	var all []*process
	for range 5 {
		all = append(all, h.script("a", "mkdir inside && echo $REDLOCK_FENCE >>tokens && sleep 0.05 && rmdir inside"))
	}
	for _, p := range all {
		p.exits(0)
	}
	var tokens []int64
	for _, text := range strings.Fields(h.read("tokens")) {
		token, err := strconv.ParseInt(text, 10, 64)
		require.NoError(t, err)
		tokens = append(tokens, token)
	}
	assert.Len(t, tokens, 5)
	assert.IsIncreasing(t, tokens)
}

func TestTheCommandGetsItsInputAndGivesItsCode(t *testing.T) {
	h, _ := setUp(t)
	cat := h.command(binary, "run", "a", "--", "cat")
	cat.Stdin = strings.NewReader("input")
	assert.Equal(t, "input", h.launch(cat).exits(0).out())
	assert.Equal(t, "$HOME; * --ttl\n", h.start("run a -- echo $HOME; * --ttl").exits(0).out())
	assert.Empty(t, h.script("a", "exit 42").exits(42).errs())
	h.script("a", "kill -KILL $$").exits(137)

	require.NoError(t, os.WriteFile(filepath.Join(h.dir, "text"), []byte("true\n"), 0o700))
	assert.Contains(t, h.start("run a -- ./text").exits(126).errs(), "#!")
	assert.Equal(t, "free", h.status("a").State)
}

func TestATakenLock(t *testing.T) {
	h, _ := setUp(t)
	h.hold("--label first a")
	for _, flags := range []string{"-n", "--nonblock", "--nb", "-w 0", "-w .1", "--timeout 100ms", "-s -n"} {
		p := h.script(flags+" a", "echo ran").exits(1)
		assert.Empty(t, p.out()+p.errs())
	}
	h.script("-nE 9 a", "true").exits(9)
	h.script("-n --conflict-exit-code 0 a", "false").exits(0)
	h.script("-n --prefix other: a", "true").exits(0)

	// These would wait for good if the command were looked up under the lock.
	h.start("run a -- no-such-command").exits(127)
	h.start("run a -- /").exits(126)

	waiter := h.script("-v a", "echo ran")
	h.await(waiter.stderr, `waiting for "a", held by first`)
	assert.Equal(t, 1, h.status("a").Waiting)
	assert.Empty(t, waiter.signal(syscall.SIGTERM).exits(143).out())
	assert.Zero(t, h.status("a").Waiting)
}

func TestNoQuorum(t *testing.T) {
	h, nodes := setUp(t)
	nodes[:2].Kill()
	for _, line := range []string{
		"run -n a -- true", "run -w .2 -E 0 a -- true", "run --once-per 1d a -- true", "status a", "list", "release --force a",
	} {
		errs := h.start(line).exits(69).errs()
		assert.Contains(t, errs, nodes[0].Addr())
		assert.Equal(t, 1, strings.Count(errs, "\n"), errs)
	}
	assert.Equal(t, "unknown", decode[lock](h.start("status --json a").exits(69)).State)
	assert.Regexp(t, "^a: unknown\n", h.start("status a").exits(69).out(), "the length of the line is unknown too")
	assert.Contains(t, h.start("doctor").exits(69).out(), "no-quorum: 1 of 3")

	waiter := h.script("a", "true")
	h.await(waiter.stderr, "waiting for a majority")
	waiter.signal(syscall.SIGTERM).exits(143)
}

func TestSharedAndPermits(t *testing.T) {
	h, _ := setUp(t)
	h.hold("--shared a")
	h.script("-n -s a", "true").exits(0)
	h.script("-n a", "true").exits(1)

	first := h.hold("--permits 2 b")
	h.hold("--permits 2 b")
	assert.Len(t, h.status("b").Holds, 2)
	h.script("-n --permits 2 b", "true").exits(1)
	first.signal(syscall.SIGTERM).exits(143)
	h.script("--permits 2 b", "true").exits(0)
}

func TestAMinimumHoldOutlastsTheProcess(t *testing.T) {
	h, _ := setUp(t)
	h.script("--min-hold 1h a", "true").exits(0)
	h.script("-n a", "true").exits(1)
}

func TestOncePer(t *testing.T) {
	h, _ := setUp(t)
	// A zone in which it is about noon, so that the day cannot end during the test.
	once := "--once-per 1d --time-zone Etc/GMT" + strings.Replace("+"+strconv.Itoa(time.Now().UTC().Hour()-12), "+-", "-", 1)
	h.script(once+" a", "exit 3").exits(3)

	busy := h.hold(once + " a")
	p := h.script(once+" a", "echo ran").exits(0)
	assert.Empty(t, p.out()+p.errs())
	h.script(once+" -E 7 a", "true").exits(7)
	busy.signal(syscall.SIGTERM).exits(143)

	assert.Equal(t, "ran\n", h.script(once+" -w 5 a", "echo ran").exits(0).out())
	p = h.script(once+" a", "echo ran").exits(0)
	assert.Empty(t, p.out()+p.errs())
	assert.Regexp(t, `already done for its tick of .*T00:00:00`, h.script(once+" -v -E 7 a", "true").exits(7).errs())
}

func TestSignalsReachTheCommand(t *testing.T) {
	h, _ := setUp(t)
	p := h.script("a", `trap 'echo usr1' USR1; trap 'exit 5' TERM; echo in; while :; do sleep 0.05; done`)
	h.await(p.stdout, "in")
	h.await(p.signal(syscall.SIGUSR1).stdout, "usr1")
	p.signal(syscall.SIGTERM).exits(5)
	assert.Equal(t, "free", h.status("a").State)
}

func TestNohupHolds(t *testing.T) {
	h, _ := setUp(t)
	p := h.launch(h.command("sh", "-c", `trap '' HUP; exec redlock run a -- sh -c 'kill -HUP $PPID $$; sleep 0.1; echo alive'`))
	assert.Equal(t, "alive\n", p.exits(0).out())
}

// stubborn has a grandchild that notes SIGTERM and carries on.
const stubborn = `sh -c 'trap "echo term >>log" TERM; echo $$ >pid; while :; do sleep 0.05; done' & wait`

func TestTheWholeGroupIsDeadBeforeARivalStarts(t *testing.T) {
	h, nodes := setUp(t)
	links := nodes.Links()
	cutOff := &host{t, h.dir, strings.Join(links.Addrs(), ",")}
	holder := cutOff.script("--ttl 3s a", stubborn)
	pid := h.pid("pid")
	rival := h.script("a", "! kill -0 "+pid)
	for _, link := range links {
		link.Cut()
	}
	message := holder.exits(75).errs()
	assert.Contains(t, message, `lock lost: "a"`)
	for _, addr := range links.Addrs() {
		assert.Contains(t, message, addr)
	}
	assert.Equal(t, "term\n", h.read("log"))
	rival.exits(0)
}

func TestMaxHoldStopsACommandThatThenSucceeds(t *testing.T) {
	h, _ := setUp(t)
	p := h.script("--max-hold 1s --once-per 1d a", `trap 'exit 0' TERM; sleep 60 & wait`).exits(75)
	assert.Contains(t, p.errs(), "maximum hold")
	assert.Equal(t, "ran\n", h.script("--once-per 1d -w 5 a", "echo ran").exits(0).out())
}

func TestTheWholeGroupDiesWithUs(t *testing.T) {
	h, _ := setUp(t)
	p := h.script("a", stubborn)
	pid := h.pid("pid")
	require.True(t, running(pid))
	p.signal(syscall.SIGKILL).exits(137)
	rig.Eventually(t, "the grandchild to die", func() bool { return !running(pid) })
}

func TestTheLockIsHeldForWhatTheCommandLeaves(t *testing.T) {
	h, _ := setUp(t)
	p := h.script("-v a", `(until [ -e go ]; do sleep 0.05; done; echo late) & exit 4`)
	h.await(p.stderr, "holding the lock")
	h.script("-n a", "true").exits(1)
	h.script("b", "touch go").exits(0)
	assert.Equal(t, "late\n", p.exits(4).out())
}

func TestAnInterruptedCommandLeavesNothing(t *testing.T) {
	h, _ := setUp(t)
	p := h.script("--grace 200ms a", stubborn)
	pid := h.pid("pid")
	p.signal(syscall.SIGTERM).exits(143)
	assert.False(t, running(pid))
}
