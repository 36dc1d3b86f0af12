package defaults

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	name = "the-lock"

	horizon = 10 * time.Second
	// restartPause and failoverPause are the longest that new locks may pause: on a server
	// without replicas, and behind an address that can move.
	restartPause  = 13 * time.Second
	failoverPause = 18 * time.Second
	// noPause is long enough for a busy machine, and far shorter than any grace.
	noPause = 3 * time.Second
)

func TestMain(m *testing.M) { rig.Main(m) }

type cases map[string]func(*testing.T)

// turns spaces out the starts of all cases, or they would starve each other of processor time.
var turns sync.Mutex

// endTurn lets the next case start. Its many short sleeps take longer the busier the machine is.
func endTurn() {
	for range 30 {
		time.Sleep(4 * time.Millisecond)
	}
	turns.Unlock()
}

// sideBySide runs every case at once. With t.Parallel, only -parallel of them would run at a time.
func sideBySide(t *testing.T, all cases) {
	t.Parallel()
	var running sync.WaitGroup
	for title, test := range all {
		running.Go(func() {
			t.Run(title, func(t *testing.T) {
				turns.Lock()
				go endTurn()
				test(t)
			})
		})
	}
	running.Wait()
}

// open returns a new client, whose locks have opts.
func open(t *testing.T, addrs []string, opts ...redlock.LockOption) *redlock.Client {
	t.Helper()
	return rig.Open(t, addrs, redlock.WithDefaults(opts...))
}

// at is the list of nodes that has only this one.
func at(node interface{ Addr() string }) []string { return []string{node.Addr()} }

// over returns new links to nodes, with a round trip's time.
func over(nodes rig.Set, roundTrip time.Duration) rig.Links {
	links := nodes.Links()
	links.Delay(roundTrip/2, roundTrip/2)
	return links
}

func mustLock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock, err := c.Lock(t.Context(), name, append(opts, redlock.WithMaxWait(2*failoverPause))...)
	require.NoError(t, err)
	return lock
}

// assertPause logs the time since start, and checks it against a limit.
func assertPause(t *testing.T, start time.Time, limit time.Duration) {
	t.Helper()
	pause := time.Since(start)
	t.Logf("pause: %v", pause.Round(time.Millisecond))
	assert.LessOrEqual(t, pause, limit, "the pause")
}

func nothing(context.Context) error { return nil }
