//go:build unix

package released

import (
	"encoding/json"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func TestATickRunsOnceAcrossVersions(t *testing.T) {
	const first, second = "2030-01-01T00:00:00.001Z", "2030-01-01T00:00:00.002Z"
	onOneNode(t, func(t *testing.T, _ rig.Set, a, b *process) {
		once := func(p *process, tick string) string {
			defer p.settle(t, "report")
			return p.must(t, "once", "report", tick, "succeed")
		}
		assert.Equal(t, "ran", once(a, first))
		assert.Equal(t, "already done", once(b, first))

		running := a.take(t, writer, "report")
		assert.Equal(t, "busy", once(b, second))
		release(t, running)

		assert.Contains(t, a.call("once", "report", second, "fail").text, "the job failed")
		a.settle(t, "report")
		assert.Equal(t, "ran", once(b, second), "a tick that failed is not recorded")
		assert.Equal(t, "already done", once(a, second))
		assert.Equal(t, "already done", once(a, first), "b has kept a's record")
	}, pair{oldest, today})
}

func TestRunsAreSharedAcrossVersions(t *testing.T) {
	const first, second = "2030-01-01T00:00:01Z", "2030-01-01T00:00:02Z"
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		a.must(t, "once", "report", first, "succeed")
		a.settle(t, "report")
		for _, p := range []*process{a, b} {
			assert.Contains(t, p.call("attempt", "report", second, "2").text, "the job failed")
			p.settle(t, "report")
		}
		assert.Equal(t, "gave up", a.must(t, "attempt", "report", second, "2"), "b's attempt counts too")

		runs := b.history(t, "report")
		assert.Equal(t, a.history(t, "report"), runs)
		require.Len(t, runs, 3)
		for _, failed := range runs[:2] {
			assert.Equal(t, redlock.RunFailed, failed.State)
			assert.Equal(t, "the job failed:\n2 of 3 rows", failed.Error)
			assert.Equal(t, second, failed.Tick.UTC().Format(time.RFC3339))
		}
		assert.Equal(t, redlock.RunSucceeded, runs[2].State)
	})
}

// An entry has a hash of its lock's value, by which a reader tells a live runner from a dead one.
func TestTheOtherVersionSeesARunGoOnAndEndOrDie(t *testing.T) {
	const first, second = "2030-01-01T00:00:01Z", "2030-01-01T00:00:02Z"
	onOneNode(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		latest := func() job.Run {
			a.settle(t, "report")
			runs := b.history(t, "report")
			require.NotEmpty(t, runs)
			return runs[0]
		}
		before := time.Now().Truncate(time.Microsecond)
		a.must(t, "run", "report", first, "label=web:1")
		run := latest()
		assert.Equal(t, redlock.RunRunning, run.State)
		assert.Equal(t, "web:1", run.Label)
		assert.WithinRange(t, run.Started, before, time.Now())

		a.must(t, "stop", "report")
		run = latest()
		assert.Equal(t, redlock.RunSucceeded, run.State)
		assert.Positive(t, run.Took)
		assert.LessOrEqual(t, run.Took, time.Since(before))

		a.must(t, "run", "report", second)
		a.settle(t, "report")
		nodes.Do("del", "report") // as if a had died, and its key had expired
		b.take(t, writer, "report")
		assert.Equal(t, redlock.RunDied, latest().State)
	})
}

func (p *process) history(t *testing.T, name string) (runs []job.Run) {
	t.Helper()
	require.NoError(t, json.Unmarshal([]byte(p.must(t, "history", name)), &runs))
	return runs
}

func TestALimitIsSharedAcrossVersions(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		try := func(p *process) string {
			defer p.settle(t, "api")
			return p.must(t, "try", "api", "4")
		}
		for _, p := range []*process{a, b, b, a} {
			assert.Equal(t, "admitted", try(p))
		}
		assert.Equal(t, "limited", try(b))
		assert.Equal(t, "limited", try(a))
	})
}

// A fast limit is granted in stretches of many events, where a slow one is granted event by event.
func TestAFastLimitKeepsItsRateAcrossVersions(t *testing.T) {
	const perSecond, burst, each = 50, 10, 40
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		command := []string{"pace", "api", strconv.Itoa(perSecond), strconv.Itoa(burst), strconv.Itoa(each)}
		took := rig.Timed(func() {
			ofA := a.send(command...)
			b.must(t, command...)
			r := rig.Receive(t, "a's events", ofA)
			assert.True(t, r.ok(), r)
		})
		// Two clients that ignored each other would take under half of this.
		assert.Greater(t, took, (2*each-burst-1)*time.Second/perSecond)
	})
}

func TestTheOldVersionHonoursRecordsThatWerePutBack(t *testing.T) {
	t.Parallel()
	const tick = "2030-01-01T00:00:00Z"
	nodes := rig.Start(t, 1)
	writer := start(t, today, nodes.Addrs())
	require.Equal(t, "ran", writer.must(t, "once", "report", tick, "succeed"))
	require.Equal(t, "admitted", writer.must(t, "try", "api", "1"))
	writer.must(t, "unlock", writer.must(t, "lock", "spaced", "minhold=1h"))
	nodes.Restart()
	writer.must(t, "voters")
	rig.Eventually(t, "three records and a reservation", func() bool { return len(nodes[0].Keys()) >= 4 })
	old := start(t, released, nodes.Addrs())
	assert.Equal(t, "already done", old.must(t, "once", "report", tick, "succeed"))
	assert.Equal(t, "limited", old.must(t, "try", "api", "1"))
	old.fails(t, "taken", "lock", "spaced", "wait=0")
}
