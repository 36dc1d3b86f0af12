package chaos_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos"
	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/child"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/programs"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/timeline"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// shownViolations is how many of a run's are printed for each rule.
const shownViolations = 4

func TestMain(m *testing.M) {
	child.Play(nodes.ReaperRole, nodes.Reap)
	rig.Main(m)
}

func TestChaos(t *testing.T) {
	s, err := readSettings(os.Getenv)
	require.NoError(t, err)
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	plan := chaos.Plan{Horizon: s.horizon, Width: s.width, Length: s.length}
	plan.Version, plan.Program = buildProgram(t, s.client)
	plan.Backend = chooseBackend(ctx, t, s.backend)
	defer func() { assert.NoError(t, plan.Backend.Close()) }()

	setups := slices.DeleteFunc(slices.Clone(s.setups), func(setup chaos.Setup) bool {
		_, local := plan.Backend.(nodes.Processes)
		if local && setup.Servers.Replicated() {
			fmt.Printf("chaos: leaving out %s, which needs containers\n", setup.Name)
			return true
		}
		return false
	})
	require.NotEmpty(t, setups, "none of these deployments can run here")
	var total chaos.Summary
	for _, plan.Seed = range s.seeds {
		for batch := range slices.Chunk(setups, s.parallel) {
			require.NoError(t, ctx.Err())
			plan.Made, plan.Holds = new(atomic.Int64), (s.length.Holds*len(batch)+len(setups)-1)/len(setups)
			for i, result := range runSideBySide(ctx, plan, batch) {
				plan.Setup = batch[i]
				judge(t, plan, result, s.dir, &total)
			}
		}
	}
	if len(setups)*len(s.seeds) > 1 {
		fmt.Printf("chaos: all runs\n%v\n", &total)
	}
	// A short run may be too unlucky, and proves less anyway.
	aimed := slices.Contains(setups[0].Faults.Kinds(), schedule.ExpireUnderHolder)
	if aimed && s.length.Holds > 0 && !total.Entered(check.EarlyExpiry) {
		t.Error("keys that expired early gave no second holder, so this run may be unable to see one")
	}
}

type result struct {
	history *history.History
	err     error
}

// runSideBySide judges nothing, as that would take the processor from the runs that are still going.
func runSideBySide(ctx context.Context, plan chaos.Plan, setups []chaos.Setup) []result {
	results := make([]result, len(setups))
	var runs sync.WaitGroup
	for i, setup := range setups {
		own := plan
		own.Setup = setup
		fmt.Printf("chaos: starting %s, seed %d, on %v\n", setup.Name, plan.Seed, plan.Backend)
		runs.Go(func() {
			if results[i].history, results[i].err = chaos.Run(ctx, own); results[i].err != nil {
				fmt.Printf("chaos: %s ended early: %.600s\n", setup.Name, results[i].err)
			}
		})
	}
	running, ended := context.WithCancel(ctx)
	go func() {
		runs.Wait()
		ended()
	}()
	for minutes := 1; testbed.Sleep(running, time.Minute) == nil; minutes++ {
		fmt.Printf("chaos: %d holds after %d min\n", plan.Made.Load(), minutes)
	}
	runs.Wait()
	return results
}

func judge(t *testing.T, plan chaos.Plan, r result, dir string, total *chaos.Summary) {
	fmt.Printf("chaos: %s, seed %d\n", plan.Setup.Name, plan.Seed)
	h, err := r.history, r.err
	verdict := check.History(h, workload.Invariants())
	var summary chaos.Summary
	summary.Add(h, verdict)
	total.Add(h, verdict)
	fmt.Println(&summary)
	shown := map[check.Rule]int{}
	for _, v := range verdict.Violations {
		shown[v.Rule]++
		if shown[v.Rule] <= shownViolations {
			fmt.Printf("violation: %.600s\n", v)
		}
	}

	// What the control breaks is its result, and no fault of ours.
	failed := err != nil || (len(verdict.Violations) > 0 && plan.Version != history.Redsync)
	if failed || dir != "" {
		fmt.Printf("chaos: timeline at file://%s\n\n", draw(t, dir, h, verdict, summary.String()))
	}
	if failed {
		t.Errorf("%s failed with %d violations; repeat the command with CHAOS_SEED=%d", plan.Setup.Name, len(verdict.Violations), plan.Seed)
		assert.NoError(t, err)
	}
}

// buildProgram returns the version on trial, and builds its client program while the servers start.
// client is empty, "redsync", or the path of a program to run in place of today's.
func buildProgram(t *testing.T, client string) (history.Version, func() (string, error)) {
	version := history.Version(cmp.Or(client, string(history.Today)))
	if version != history.Today && version != history.Redsync {
		return history.Today, func() (string, error) { return client, nil }
	}
	dir := t.TempDir()
	built := sync.OnceValues(func() (string, error) { return programs.Build(version, dir) })
	var building sync.WaitGroup
	building.Go(func() { _, _ = built() }) // each run reports a failure
	t.Cleanup(building.Wait)
	return version, built
}

func chooseBackend(ctx context.Context, t *testing.T, wanted string) nodes.Backend {
	if wanted == "processes" {
		return nodes.Processes{}
	}
	containers, err := nodes.NewContainers(ctx)
	if wanted == "" && errors.Is(err, nodes.ErrNoDocker) {
		fmt.Printf("chaos: running on processes, as %v\n", err)
		return nodes.Processes{}
	}
	require.NoError(t, err)
	return containers
}

// draw writes a timeline, by default into a new temporary directory, and returns its path.
func draw(t *testing.T, dir string, h *history.History, verdict check.Verdict, summary string) string {
	var err error
	if dir == "" {
		dir, err = os.MkdirTemp("", "redlock-chaos-")
	} else {
		err = os.MkdirAll(dir, 0o755)
	}
	require.NoError(t, err)
	path, err := filepath.Abs(filepath.Join(dir, fmt.Sprintf("%s-%d.html", h.Deployment, h.Seed)))
	require.NoError(t, err)
	file, err := os.Create(path)
	require.NoError(t, err)
	require.NoError(t, errors.Join(timeline.Write(file, h, verdict, summary), file.Close()))
	return path
}
