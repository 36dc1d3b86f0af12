package recipes_test

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "the-lock"
	ms   = time.Millisecond
	// longTTL outlasts every wait in a test: a lock that comes free was released.
	longTTL = time.Minute
)

func TestMain(m *testing.M) {
	if addrs := os.Getenv(instanceEnv); addrs != "" {
		runInstance(addrs)
		return
	}
	rig.Main(m)
}

// process is the test's end of an instance.
type process struct {
	t       *testing.T
	cmd     *exec.Cmd
	input   io.Writer
	reports chan report
}

func start(t *testing.T, nodes rig.Set) *process {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), instanceEnv+"="+strings.Join(nodes.Addrs(), ","), "GORACE=halt_on_error=1 atexit_sleep_ms=0")
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	require.NoError(t, err)
	output, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	p := &process{t: t, cmd: cmd, input: input, reports: make(chan report, 100)}
	t.Cleanup(p.kill)
	go func() {
		for lines := json.NewDecoder(output); ; {
			var r report
			if lines.Decode(&r) != nil {
				return
			}
			p.reports <- r
		}
	}()
	p.do(order{Recipe: measure}) // it is up
	return p
}

func startFleet(t *testing.T, nodes rig.Set, n int) []*process {
	fleet := make([]*process, n)
	for i := range fleet {
		fleet[i] = start(t, nodes)
	}
	return fleet
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

func (p *process) send(o order) {
	p.t.Helper()
	require.NoError(p.t, json.NewEncoder(p.input).Encode(o))
}

func (p *process) next() report {
	p.t.Helper()
	return rig.Receive(p.t, "an instance's report", p.reports)
}

// do sends an order, and returns the next report, which must have no error.
func (p *process) do(o order) report {
	p.t.Helper()
	p.send(o)
	r := p.next()
	require.Empty(p.t, r.Err)
	return r
}

// unblock lets blocking work end, and returns the report of its order.
func (p *process) unblock() report {
	p.t.Helper()
	p.send(order{})
	return p.next()
}

// saturate has every process follow an order several times, and returns all runs.
func saturate(t *testing.T, fleet []*process, o order, times int) (runs []run) {
	t.Helper()
	for _, p := range slices.Repeat(fleet, times) {
		p.send(o)
	}
	for _, p := range slices.Repeat(fleet, times) {
		r := p.next()
		require.Empty(t, r.Err)
		runs = append(runs, r.Runs...)
	}
	require.Len(t, runs, len(fleet)*times)
	return runs
}

func assertDisjoint(t *testing.T, runs []run) {
	t.Helper()
	slices.SortFunc(runs, func(a, b run) int { return a.Start.Compare(b.Start) })
	for i := 1; i < len(runs); i++ {
		assert.False(t, runs[i].Start.Before(runs[i-1].End), "run %d overlaps the one before", i)
	}
}

// assertPaced measures from a time that cannot be after one start to a time that
// cannot be before the next. A delay in reading the clock only widens that.
func assertPaced(t *testing.T, runs []run, interval time.Duration) {
	t.Helper()
	assertDisjoint(t, runs)
	for i := 1; i < len(runs); i++ {
		assert.GreaterOrEqual(t, runs[i].Start.Sub(runs[i-1].NotBefore), interval, "run %d", i)
	}
}

// awaitLine waits until exactly n clients are in the line on every node.
func awaitLine(t *testing.T, observer *redlock.Client, n int) {
	t.Helper()
	rig.Eventually(t, "the line to have its length", func() bool {
		status, err := observer.Inspect(t.Context(), name)
		return err == nil && !slices.ContainsFunc(status.Nodes, func(s redlock.NodeStatus) bool { return s.Waiting != n })
	})
}
