package service

import (
	"cmp"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func TestMain(m *testing.M) {
	if settings := os.Getenv(instanceEnv); settings != "" {
		runInstance(settings)
		return
	}
	if nodes := os.Getenv(keeperEnv); nodes != "" {
		runKeeper(nodes)
		return
	}
	if nodes := os.Getenv(workerEnv); nodes != "" {
		runWorker(nodes)
		return
	}
	rig.Main(m)
}

// fleet is the instances' events so far.
type fleet struct {
	*testing.T
	patience time.Duration

	mu     sync.Mutex
	events []event
}

// start returns a function that kills the instance, and reads the last of its output.
func (f *fleet) start(c config) (kill func()) {
	settings, err := json.Marshal(c)
	require.NoError(f, err)
	_, process := f.launch(instanceEnv + "=" + string(settings))
	return process.kill
}

type process struct {
	*os.Process
	kill func()
}

// launch starts the test binary with a variable that makes it an instance.
func (f *fleet) launch(variable string) (io.WriteCloser, process) {
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), variable, "GORACE=halt_on_error=1"), os.Stderr
	input, err := cmd.StdinPipe() // it closes if the test dies, and the instance then ends
	require.NoError(f, err)
	output, err := cmd.StdoutPipe()
	require.NoError(f, err)
	require.NoError(f, cmd.Start())
	var reader sync.WaitGroup
	reader.Go(func() {
		for lines, e := json.NewDecoder(output), (event{}); lines.Decode(&e) == nil; {
			f.mu.Lock()
			f.events = append(f.events, e)
			f.mu.Unlock()
		}
	})
	kill := sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // Wait tells if it had ended by itself
		reader.Wait()
		assert.ErrorContains(f, cmd.Wait(), "killed", variable)
	})
	f.Cleanup(kill)
	return input, process{cmd.Process, kill}
}

func (f *fleet) all(kind eventKind) []event {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(f.events), func(e event) bool { return e.Kind != kind })
}

func (f *fleet) await(kind eventKind, fits func(event) bool) {
	f.Helper()
	for start := time.Now(); !slices.ContainsFunc(f.all(kind), fits); time.Sleep(20 * time.Millisecond) {
		require.Less(f, time.Since(start), f.patience, "no instance has %s", kind)
	}
}

// The job runs each second, or each SERVICE_PERIOD.
func TestAServiceOutlivesAKilledProcessAndAKilledNode(t *testing.T) {
	period, err := time.ParseDuration(cmp.Or(os.Getenv("SERVICE_PERIOD"), "1s"))
	require.NoError(t, err)
	nodes, f := rig.Start(t, 3), &fleet{T: t, patience: 2*period + 30*time.Second}
	first := time.Now().Truncate(period).Add(period)
	tick := func(n time.Duration) time.Time { return first.Add(n * period) }
	settings := func(label string) config {
		return config{Nodes: nodes.Addrs(), Label: label, Period: period, First: first, Fatal: tick(1), Doomed: label == "a"}
	}
	by := func(label string) func(event) bool { return func(e event) bool { return e.By == label } }

	killA := f.start(settings("a"))
	f.await(led, by("a"))
	killB, killC := f.start(settings("b")), f.start(settings("c"))
	f.await(hung, by("a"))
	killA() // the leader, in the middle of a run
	f.await(led, func(e event) bool { return e.By != "a" })
	f.await(ran, func(e event) bool { return e.Tick.Equal(tick(1)) })
	nodes[0].Kill()
	killed := time.Now()
	f.await(ran, func(e event) bool { return e.Tick.After(killed) })
	terms := f.all(led)
	for _, label := range []string{"b", "c"} {
		f.await(called, func(e event) bool { return e.By == label && e.From.After(killed) })
		f.await(watched, func(e event) bool { return e.By == label && e.Leader.Term >= terms[len(terms)-1].Leader.Term })
	}
	history, err := job.History(t.Context(), rig.Locker(t, nodes.Addrs()), "report")
	require.NoError(t, err)
	runs := f.all(ran) // now, as a kill between a run and its record would let the other instance repeat it
	killB()
	killC()

	f.assertLimitKept()
	f.assertOneLeader()
	slices.SortFunc(runs, func(a, b event) int { return a.Tick.Compare(b.Tick) })
	for i, run := range runs {
		assert.True(t, run.Tick.Equal(tick(time.Duration(i))), "run %d is for tick %v", i, run.Tick.Sub(first))
	}
	assert.True(t, slices.ContainsFunc(history, func(r job.Run) bool { return r.Label == "a" && r.State == redlock.RunDied }), "%v", history)
}

// assertLimitKept counts the calls that lie wholly within a window, so no delay can add to them.
func (f *fleet) assertLimitKept() {
	calls := f.all(called)
	slices.SortFunc(calls, func(a, b event) int { return a.To.Compare(b.To) })
	for i := 0; i < len(calls); i += 1 + len(calls)/100 {
		opens, inside := calls[i].From, 0
		for _, call := range calls {
			if call.From.Before(opens) {
				continue
			}
			inside++
			if window := call.To.Sub(opens); float64(inside) > float64(apiLimit.Events)*(window+nodeTimeout).Seconds()+float64(apiLimit.Burst) {
				f.Fatalf("%d calls in %v", inside, window)
			}
		}
	}
}

func (f *fleet) assertOneLeader() {
	terms := f.all(led)
	slices.SortFunc(terms, func(a, b event) int { return cmp.Or(cmp.Compare(a.Leader.Term, b.Leader.Term), a.To.Compare(b.To)) })
	for i, next := range terms[1:] {
		if last := terms[i]; next.Leader != last.Leader {
			assert.True(f, next.Leader.Term > last.Leader.Term && next.From.After(last.To), "%+v overlaps %+v", next, last)
		}
	}
}
