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
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/timeline"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestMain(m *testing.M) {
	child.Play(worker.Role, worker.Main)
	child.Play(nodes.ReaperRole, nodes.Reap)
	rig.Main(m)
}

func TestChaos(t *testing.T) {
	s, err := readSettings(os.Getenv)
	require.NoError(t, err)
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	backend := chooseBackend(ctx, t, s.backend)
	defer func() { assert.NoError(t, backend.Close()) }()

	var total chaos.Summary
	for _, seed := range s.seeds {
		fmt.Printf("chaos: seed %d on %v\n", seed, backend)
		h, err := chaos.Run(ctx, backend, seed, s.length)
		verdict := check.History(h, workload.Invariants())
		var summary chaos.Summary
		summary.Add(h, verdict)
		total.Add(h, verdict)
		fmt.Println(&summary)

		failed := err != nil || len(verdict.Violations) > 0
		if failed || s.dir != "" {
			fmt.Printf("chaos: timeline at file://%s\n\n", draw(t, s.dir, h, verdict, summary.String()))
		}
		if failed {
			for _, v := range verdict.Violations[:min(len(verdict.Violations), 10)] {
				err = errors.Join(err, fmt.Errorf("%.300s", v))
			}
			t.Errorf("seed %d failed; repeat it with CHAOS_SEED=%[1]d CHAOS_TIME=%v\n%v", seed, s.length.Time, err)
		}
		if ctx.Err() != nil {
			break
		}
	}
	if len(s.seeds) > 1 {
		fmt.Printf("chaos: all seeds\n%v\n", &total)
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
	path, err := filepath.Abs(filepath.Join(dir, fmt.Sprintf("seed-%d.html", h.Seed)))
	require.NoError(t, err)
	file, err := os.Create(path)
	require.NoError(t, err)
	require.NoError(t, errors.Join(timeline.Write(file, h, verdict, summary), file.Close()))
	return path
}
