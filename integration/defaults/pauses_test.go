package defaults

import (
	"context"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

// TestPauses logs each pause that it measures. Run it with -v to see them.
func TestPauses(t *testing.T) {
	bestEffort := redlock.WithBestEffort()
	sideBySide(t, cases{
		"first Lock":                   firstCall(1, 0, restartPause, lockOnce),
		"first Lock, three over 5 ms":  firstCall(3, 5*time.Millisecond, restartPause, lockOnce),
		"first Lock, a TTL of 1 s":     firstCall(1, 0, restartPause, lockOnce, redlock.WithTTL(time.Second)),
		"first Lock, a TTL of 1 h":     firstCall(1, 0, restartPause, lockOnce, redlock.WithTTL(time.Hour)),
		"first Lock, a minimum of 1 h": firstCall(1, 0, restartPause, lockOnce, redlock.WithMinHold(time.Hour)),
		"first TryLock, over 1 ms":     firstCall(1, time.Millisecond, restartPause, tryOnce),
		"first job":                    firstCall(1, 0, restartPause, runJob),
		"first pace":                   firstCall(1, 0, restartPause, paceOnce),
		"best effort, TryLock":         firstCall(1, 0, noPause, tryOnce, bestEffort),
		"best effort, job":             firstCall(1, 0, noPause, runJob, bestEffort),
		"best effort, pace":            firstCall(1, 0, noPause, paceOnce, bestEffort),
		"a job after a restart":        aJobAfterARestart,
		"a failover, a running client": func(t *testing.T) { afterAFailover(t, true, time.Millisecond) },
		"a failover, a new client":     func(t *testing.T) { afterAFailover(t, false, 5*time.Millisecond) },
		"a minority restarts":          aMinorityRestarts,
		"a replica dies":               aReplicaDies,
		"the healthy path":             theHealthyPath,
	})
}

func lockOnce(t *testing.T, c *redlock.Client) { mustLock(t, c, name) }

func tryOnce(t *testing.T, c *redlock.Client) {
	_, err := c.TryLock(t.Context(), name)
	require.NoError(t, err)
}

func runJob(t *testing.T, c *redlock.Client) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*restartPause)
	defer cancel()
	outcome, err := job.Once(ctx, c, name, job.Tick(time.Now(), time.Second, time.UTC), nothing)
	require.NoError(t, err)
	assert.Equal(t, job.Ran, outcome)
}

func paceOnce(t *testing.T, c *redlock.Client) {
	retryAfter, err := pace.Try(t.Context(), c, name, pace.Limit{Events: 1, Per: time.Second, Burst: 10})
	require.NoError(t, err)
	assert.Zero(t, retryAfter)
}

// firstCall makes a program's first call on servers that have just started.
func firstCall(nodes int, roundTrip, limit time.Duration, call func(*testing.T, *redlock.Client), opts ...redlock.LockOption) func(*testing.T) {
	return func(t *testing.T) {
		links := over(rig.StartYoung(t, nodes), roundTrip)
		start := time.Now()
		call(t, open(t, links.Addrs(), opts...))
		assertPause(t, start, limit)
	}
}

func aJobAfterARestart(t *testing.T) {
	node := rig.Start(t, 1)[0]
	c := rig.Warm(t, open(t, at(node)))

	node.Restart()

	start := time.Now()
	_, err := c.TryLock(t.Context(), "another")
	require.ErrorIs(t, err, redlock.ErrNoQuorum, "TryLock does not wait out a restart that its client saw")
	runJob(t, c)
	assertPause(t, start, restartPause)
}

func afterAFailover(t *testing.T, running bool, roundTrip time.Duration) {
	g := rig.StartGroup(t, 2)
	address := rig.NewAddress(g.Primary())
	address.Delay(roundTrip/2, roundTrip/2)
	var c *redlock.Client
	if running {
		c = rig.Warm(t, open(t, at(address)))
	}

	g.Primary().Kill()
	g.Promote(g.Members[1])
	address.MoveTo(g.Primary())

	start := time.Now()
	if !running {
		c = open(t, at(address))
	}
	mustLock(t, c, name, redlock.WithTTL(time.Hour))
	assertPause(t, start, failoverPause)

	// The grace is over for clients that come later, too.
	start = time.Now()
	mustLock(t, open(t, at(address)), "another")
	assertPause(t, start, noPause)
}

func aMinorityRestarts(t *testing.T) {
	nodes := rig.Start(t, 3)
	running := rig.Warm(t, open(t, over(nodes, time.Millisecond).Addrs()))

	nodes[0].Restart()

	assertNoPause(t, running, open(t, nodes.Addrs()))
}

func aReplicaDies(t *testing.T) {
	g := rig.StartGroup(t, 2)
	running := rig.Warm(t, open(t, at(g.Primary())))

	g.Members[1].Kill()

	assertNoPause(t, running, open(t, at(g.Primary())))
}

// assertNoPause has each client take a lock again and again, for as long as a grace would last.
func assertNoPause(t *testing.T, clients ...*redlock.Client) {
	t.Helper()
	var longest time.Duration
	for start := time.Now(); time.Since(start) < restartPause; time.Sleep(200 * time.Millisecond) {
		for i, c := range clients {
			longest = max(longest, rig.Timed(func() {
				require.NoError(t, c.Do(t.Context(), name+strconv.Itoa(i), nothing, redlock.WithMaxWait(noPause)))
			}))
		}
	}
	assertPause(t, time.Now().Add(-longest), noPause)
}

func theHealthyPath(t *testing.T) {
	const locks = 20
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, open(t, links.Addrs()))
	require.NoError(t, c.Do(t.Context(), name, nothing))
	nodes.AwaitEmpty()

	var (
		sent []map[string]int
		took time.Duration
	)
	// On a busy machine a connection can seem silent, and the client then dials another. That is not the healthy path.
	rig.Eventually(t, "a run in which no connection is made", func() bool {
		sent, took = commandsFor(t, c, nodes, links, locks)
		return !slices.ContainsFunc(sent, func(commands map[string]int) bool { return commands["hello"] > 0 })
	})

	for _, commands := range sent {
		assert.Equal(t, locks, commands["set"])
		delete(commands, "set")
		commands["info"] -= locks // the count of evictions follows each batch
		// A client also asks who the server is, by the clock and not for each lock.
		for command, n := range commands {
			assert.Contains(t, []string{"info", "time", "get"}, command)
			assert.LessOrEqual(t, n, 2+int(2*took.Seconds()), command)
		}
	}
}

// commandsFor counts what each link carries while a client takes so many locks, and then releases them.
func commandsFor(t *testing.T, c *redlock.Client, nodes rig.Set, links rig.Links, locks int) (sent []map[string]int, took time.Duration) {
	var before []int
	for _, link := range links {
		before = append(before, len(link.Requests()))
	}
	start := time.Now()
	held := make(rig.Held, locks)
	for i := range held {
		held[i] = mustLock(t, c, name+strconv.Itoa(i), redlock.WithTTL(time.Hour))
	}
	for i := range held {
		nodes.AwaitHeld(name + strconv.Itoa(i))
	}
	for i, link := range links {
		sent = append(sent, rig.Commands(t, link.Requests()[before[i]:]))
	}
	took = time.Since(start)
	for _, lock := range held {
		require.NoError(t, lock.Unlock(t.Context()))
	}
	nodes.AwaitEmpty()
	return sent, took
}
