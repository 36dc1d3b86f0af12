package records

import (
	"context"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

const ms = time.Millisecond

// patience allows for the longest grace.
const patience = 40 * time.Second

func TestMain(m *testing.M) { rig.Main(m) }

func nothing(context.Context) error { return nil }

// together runs all the cases at once, as they mostly wait for a grace.
func together(t *testing.T, cases map[string]func(*testing.T)) {
	t.Parallel()
	var running sync.WaitGroup
	for label, test := range cases {
		running.Go(func() { t.Run(label, test) })
	}
	running.Wait()
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// awaitGrants returns once every node grants the client locks.
func awaitGrants(t *testing.T, c *redlock.Client) {
	t.Helper()
	require.NoError(t, c.Do(within(t, patience), "probe", nothing))
	require.Eventually(t, func() bool {
		return !slices.ContainsFunc(c.Health(t.Context()).Nodes, func(n redlock.NodeHealth) bool { return !n.Reachable || n.Young })
	}, patience, 200*ms)
}

var (
	someTick = time.Unix(1_000_000, 0)
	quota    = pace.Limit{Events: 1, Per: time.Minute, Burst: 70}
)

func admitted(t *testing.T, c *redlock.Client, limit pace.Limit, tries int) (n int) {
	t.Helper()
	for range tries {
		if _, err := pace.Try(t.Context(), c, "api", limit); err == nil {
			n++
		} else {
			require.ErrorIs(t, err, pace.ErrLimited)
		}
	}
	return n
}

// writeRecords finishes a tick, begins a minimum hold and uses all but ten of a quota.
func writeRecords(t *testing.T, c *redlock.Client) {
	t.Helper()
	outcome, err := job.Once(t.Context(), c, "report", someTick, nothing)
	require.NoError(t, err)
	require.Equal(t, job.Ran, outcome)
	require.NoError(t, c.Do(t.Context(), "spaced", nothing, redlock.WithMinHold(5*time.Minute)))
	require.Equal(t, 60, admitted(t, c, quota, 60))
}

func assertRemembered(t *testing.T, c *redlock.Client) {
	t.Helper()
	outcome, err := job.Once(t.Context(), c, "report", someTick, nothing)
	assert.NoError(t, err)
	assert.Equal(t, job.AlreadyDone, outcome)
	_, err = c.TryLock(t.Context(), "spaced", redlock.WithMinHold(5*time.Minute))
	assert.ErrorIs(t, err, redlock.ErrTaken)
	_, err = pace.Try(t.Context(), c, "api", quota, pace.WithCost(12))
	assert.ErrorIs(t, err, pace.ErrLimited)
}
