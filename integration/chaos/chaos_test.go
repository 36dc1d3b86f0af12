package chaos_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos"
	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/child"
	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/programs"
	"github.com/goredlock/go-redlock/integration/chaos/timeline"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/integration/internal/rig"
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
	plan := chaos.Plan{Backend: chooseBackend(ctx, t, s.backend), Width: s.width, Length: s.length}
	defer func() { assert.NoError(t, plan.Backend.Close()) }()
	plan.Version, plan.Programs = buildPrograms(t, s.client)

	var total chaos.Summary
	var aimedAt []check.Gap
	runs := 0
	for _, plan.Setup = range s.setups {
		if _, local := plan.Backend.(nodes.Processes); local && plan.Setup.Servers != deploy.Masters {
			fmt.Printf("chaos: leaving out %s, which needs containers\n", plan.Setup.Name)
			continue
		}
		aimedAt = append(aimedAt, plan.Setup.Gaps...)
		for _, plan.Seed = range s.seeds {
			require.NoError(t, ctx.Err())
			runAndJudge(ctx, t, plan, s.dir, &total)
			runs++
		}
	}
	require.Positive(t, runs, "none of these deployments can run here")
	if runs > 1 {
		fmt.Printf("chaos: all runs\n%v\n", &total)
	}
	// A short run may be too unlucky, and proves less anyway.
	for _, gap := range aimedAt {
		if s.length.Holds > 0 && plan.Version == history.Today && !total.Entered(gap) {
			t.Errorf("no second holder came through the gap %q, so its limits were not tried", gap)
		}
	}
}

func runAndJudge(ctx context.Context, t *testing.T, plan chaos.Plan, dir string, total *chaos.Summary) {
	fmt.Printf("chaos: %s, seed %d, on %v\n", plan.Setup.Name, plan.Seed, plan.Backend)
	h, err := chaos.Run(ctx, plan)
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

// buildPrograms returns the version on trial, and the client programs. client is empty,
// "redsync", or the path of a program to run in place of today's.
func buildPrograms(t *testing.T, client string) (history.Version, map[history.Version]string) {
	build := func(version history.Version) string {
		path, err := programs.Build(version, t.TempDir())
		require.NoError(t, err)
		return path
	}
	switch client {
	case string(history.Redsync):
		return history.Redsync, map[history.Version]string{history.Redsync: build(history.Redsync)}
	case "":
		return history.Today, map[history.Version]string{history.Today: build(history.Today), history.First: build(history.First)}
	default:
		return history.Today, map[history.Version]string{history.Today: client}
	}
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
