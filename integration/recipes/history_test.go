package recipes_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

const runsKey = name + "{" + name + "}:runs~redlock"

var (
	errJob = errors.New("the job failed")
	// unhurried keeps a busy machine from making a node count as down.
	unhurried = redlock.WithNodeTimeout(5 * time.Second)
)

// runTick fires a tick whose work has the given result.
func runTick(t *testing.T, c *redlock.Client, name string, n int, result error) job.Outcome {
	t.Helper()
	outcome, err := job.Once(t.Context(), c, name, tick(n), func(context.Context) error { return result }, job.WithStandBy(rig.Patience))
	require.ErrorIs(t, err, result)
	return outcome
}

func runStates(t *testing.T, c *redlock.Client, name string) (states []redlock.RunState) {
	t.Helper()
	runs, err := job.History(t.Context(), c, name)
	require.NoError(t, err)
	for _, r := range runs {
		states = append(states, r.State)
	}
	return states
}

func TestATickIsDoneWhileOneFarNodeRemembersIt(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cutOff := nodes.Links()
	cutOff[0].Refuse()
	runTick(t, rig.Locker(t, cutOff.Addrs(), unhurried), name, 0, nil)
	nodes[1].Restart()

	links := nodes.Links()
	links[2].Delay(10*ms, 10*ms)
	late := rig.Warm(t, rig.Locker(t, links.Addrs(), unhurried, redlock.WithHorizon(2*time.Second))) // for a short grace
	assert.Equal(t, job.AlreadyDone, runTick(t, late, name, 0, nil))
	runs, err := job.History(t.Context(), late, name)
	require.NoError(t, err)
	require.Len(t, runs, 1)
	assert.NotZero(t, runs[0].Started)
}

func TestARunsEndOutranksItsStartOnANodeThatMissedIt(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs(), unhurried))
	_, err := job.Once(t.Context(), c, name, tick(0), func(context.Context) error {
		rig.Eventually(t, "the start on the last node", func() bool { return nodes[2].TTL(runsKey) > 0 })
		links[2].Refuse()
		links[2].Reset()
		return errJob
	})
	require.ErrorIs(t, err, errJob)
	assert.Equal(t, []redlock.RunState{redlock.RunFailed}, runStates(t, rig.Locker(t, nodes.Addrs(), unhurried), name))
}

func TestARunThatBeginsDuringALookIsNotShownAsDead(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nodes[2].Do("set", name, "a rival's vote") // so this node gets the run's start, and not its lock
	links := nodes.Links()
	reader := rig.Warm(t, rig.Locker(t, links.Addrs(), unhurried))
	require.Empty(t, runStates(t, reader, name))

	trap, read := links[2].Trap(":runs~redlock", rig.HoldRequest), nodes[0].Calls("zrevrange")
	look := rig.Go(func() []redlock.RunState { return runStates(t, reader, name) })
	trap.Await()
	for _, n := range nodes[:2] {
		rig.Eventually(t, "the near nodes to be read", func() bool { return n.Calls("zrevrange") > read })
	}
	_, err := job.Once(t.Context(), rig.Locker(t, nodes.Addrs(), unhurried), name, tick(0), func(context.Context) error {
		rig.Eventually(t, "the start on the last node", func() bool { return nodes[2].TTL(runsKey) > 0 })
		trap.Release()
		assert.Equal(t, []redlock.RunState{redlock.RunRunning}, rig.Receive(t, "the history", look))
		return nil
	})
	require.NoError(t, err)
}

func TestANodeKeepsAHundredRuns(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := rig.Locker(t, nodes.Addrs(), unhurried)
	for n := range 120 {
		runTick(t, c, name, n, nil)
	}
	assert.EqualValues(t, 100, nodes[0].Admin.ZCard(t.Context(), runsKey).Val())
	runs, err := job.History(t.Context(), c, name)
	require.NoError(t, err)
	require.Len(t, runs, 100)
	for i, r := range runs {
		assert.Equal(t, tick(119-i), r.Tick)
	}
}

func TestManyStandBysOverSlowLinksRunATickUntilItSucceeds(t *testing.T) {
	for _, roundTrip := range []time.Duration{ms, 5 * ms} {
		t.Run(roundTrip.String(), func(t *testing.T) {
			t.Parallel()
			clients := rig.Start(t, 3).Distant(3, roundTrip, unhurried)
			var calls atomic.Int32
			var instances sync.WaitGroup
			for i := range 60 {
				instances.Go(func() {
					outcome, _ := job.Once(t.Context(), clients[i%3], name, tick(0), func(context.Context) error {
						if calls.Add(1) < 3 {
							return errJob
						}
						return nil
					}, job.WithStandBy(time.Minute))
					assert.Contains(t, []job.Outcome{job.Ran, job.AlreadyDone}, outcome)
				})
			}
			instances.Wait()
			assert.Equal(t, []redlock.RunState{redlock.RunSucceeded, redlock.RunFailed, redlock.RunFailed}, runStates(t, clients[0], name))
		})
	}
}

func TestHistoryOnACluster(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	c := rig.New(t, []redis.UniversalClient{cluster.Client()}, unhurried)
	names := []string{"{tagged}/report"}
	for _, shard := range cluster.Shards {
		names = append(names, shard.Name("report"))
	}
	for _, name := range names {
		runTick(t, c, name, 0, errJob)
		runTick(t, c, name, 0, nil)
		assert.Equal(t, []redlock.RunState{redlock.RunSucceeded, redlock.RunFailed}, runStates(t, c, name), name)
	}
}

// warnings counts the log's records about a run that is missing from the history.
type warnings struct{ atomic.Int32 }

func (w *warnings) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "run missing from the history") {
		w.Add(1)
	}
	return len(line), nil
}

func TestAnACLThatDeniesTheHistoryFailsNoJob(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	for i, rules := range [][]any{
		{"~*", "-zrevrange"},
		{"~*", "-zrem"},
		{"~" + name, "~*:ticks~redlock", "~*:reruns~redlock", "~*:line~redlock", "~*:holders~redlock", "~*:tombstones~redlock"},
	} {
		user := fmt.Sprint("user", i)
		nodes.Do(append([]any{"acl", "setuser", user, "on", ">secret", "&*", "+@all"}, rules...)...)
		var log warnings
		c := rig.Open(t, []string{"redis://" + user + ":secret@" + nodes[0].Addr()}, unhurried,
			redlock.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		for _, want := range []job.Outcome{job.Ran, job.AlreadyDone} {
			outcome, err := job.Once(t.Context(), c, name, tick(i), func(context.Context) error { return nil }, job.WithMaxAttempts(1))
			require.NoError(t, err, rules)
			assert.Equal(t, want, outcome, rules)
		}
		rig.Eventually(t, "a warning", func() bool { return log.Load() > 0 })
	}
}

func TestALookUpThatIsCutShortRunsNothing(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// Once the lock is held, the last node falls silent, and the caller leaves before it counts as down.
	c := rig.Locker(t, links.Addrs(), unhurried, redlock.WithHooks(redlock.Hooks{Wait: func(context.Context, []string) func(error) {
		return func(error) { links[2].Cut(); time.AfterFunc(300*ms, cancel) }
	}}))
	outcome, err := job.Once(ctx, c, name, tick(0), func(context.Context) error { return nil })
	assert.Empty(t, outcome)
	assert.ErrorIs(t, err, context.Canceled)
	assert.ErrorIs(t, err, redlock.ErrNotAcquired)
}
