//go:build unix

package cli

import (
	"encoding/json"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

var binary string

type suite struct{ *testing.M }

func TestMain(m *testing.M) {
	logging.Disable()
	goleak.VerifyTestMain(suite{m})
}

func (s suite) Run() int {
	dir, err := os.MkdirTemp("", "redlock-cli")
	if err != nil {
		log.Print(err)
		return 1
	}
	defer func() { _ = os.RemoveAll(dir) }()
	binary = filepath.Join(dir, "redlock")
	build := exec.Command("go", "build", "-buildvcs=false", "-o", binary, "./cmd/redlock")
	build.Dir = "../.."
	if output, err := build.CombinedOutput(); err != nil {
		log.Printf("%v\n%s", err, output)
		return 1
	}
	return s.M.Run()
}

// host is where a test's commands run: one folder and one list of nodes.
type host struct {
	t     *testing.T
	dir   string
	nodes string
}

func newHost(t *testing.T, nodes ...string) *host {
	return &host{t, t.TempDir(), strings.Join(nodes, ",")}
}

// setUp starts a parallel test on three servers of its own.
func setUp(t *testing.T) (*host, rig.Set) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	return newHost(t, nodes.Addrs()...), nodes
}

func (h *host) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.t.Context(), program, args...)
	cmd.Dir = h.dir
	cmd.Env = []string{
		"PATH=" + filepath.Dir(binary) + ":" + os.Getenv("PATH"),
		"REDLOCK_NODES=" + h.nodes,
		"GORACE=halt_on_error=1 atexit_sleep_ms=0", // make test builds the command with -race
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // away from the terminal of whoever runs the tests
	return cmd
}

type process struct {
	*exec.Cmd
	host           *host
	stdout, stderr string // files
	done           <-chan error
}

// start runs redlock with the words of line, and then with more as they are.
func (h *host) start(line string, more ...string) *process {
	return h.launch(h.command(binary, append(strings.Fields(line), more...)...))
}

// script runs a shell script under a lock.
func (h *host) script(flagsAndName, script string) *process {
	return h.start("run "+flagsAndName+" -- sh -c", script)
}

func (h *host) launch(cmd *exec.Cmd) *process {
	capture := func() *os.File {
		file, err := os.CreateTemp(h.dir, "output")
		require.NoError(h.t, err)
		h.t.Cleanup(func() { _ = file.Close() })
		return file
	}
	stdout, stderr := capture(), capture()
	cmd.Stdout, cmd.Stderr = stdout, stderr
	require.NoError(h.t, cmd.Start())
	return &process{cmd, h, filepath.Base(stdout.Name()), filepath.Base(stderr.Name()), rig.Go(cmd.Wait)}
}

// exits waits for the process, and checks its exit code as a shell would give it.
func (p *process) exits(code int) *process {
	t := p.host.t
	t.Helper()
	_ = rig.Receive(t, "the end of "+p.String(), p.done)
	got := p.ProcessState.ExitCode()
	if status := p.ProcessState.Sys().(syscall.WaitStatus); status.Signaled() {
		got = 128 + int(status.Signal())
	}
	require.Equal(t, code, got, "%v\n%s%s", p, p.out(), p.errs())
	return p
}

func (p *process) out() string  { return p.host.read(p.stdout) }
func (p *process) errs() string { return p.host.read(p.stderr) }

func (p *process) signal(sig os.Signal) *process {
	require.NoError(p.host.t, p.Process.Signal(sig))
	return p
}

func decode[T any](p *process) (value T) {
	p.host.t.Helper()
	require.NoError(p.host.t, json.Unmarshal([]byte(p.out()), &value), p.out())
	return value
}

// read returns a file's text, or "" if there is none.
func (h *host) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(h.dir, file))
	return string(data)
}

func (h *host) await(file, text string) {
	h.t.Helper()
	rig.Eventually(h.t, strconv.Quote(text)+" in "+file, func() bool { return strings.Contains(h.read(file), text) })
}

// hold returns once a command runs under the lock. SIGTERM ends it.
func (h *host) hold(flagsAndName string) *process {
	h.t.Helper()
	p := h.script(flagsAndName, "echo in; exec sleep 60")
	h.await(p.stdout, "in")
	return p
}

// pid waits for a process number in a file.
func (h *host) pid(file string) string {
	h.t.Helper()
	h.await(file, "\n")
	return strings.TrimSpace(h.read(file))
}

// running does not count a zombie, which may wait long for a container's init.
func running(pid string) bool {
	if stat, err := os.ReadFile("/proc/" + pid + "/stat"); err == nil {
		return !strings.Contains(string(stat), ") Z ")
	}
	number, _ := strconv.Atoi(pid)
	return syscall.Kill(number, 0) == nil
}

type lock struct {
	Name, State string
	Waiting     int
	Holds       []struct{ ID, Kind, Label string }
}

func (h *host) status(name string) lock {
	h.t.Helper()
	return decode[lock](h.start("status --json", name).exits(0))
}
