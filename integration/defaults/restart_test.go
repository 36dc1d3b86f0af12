package defaults

import (
	"context"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestOneHolderAfterARestart(t *testing.T) {
	minute := redlock.WithTTL(time.Minute)
	sideBySide(t, cases{
		"the only node":                      restart{nodes: 1}.run,
		"the only node, over 5 ms":           restart{nodes: 1, roundTrip: 5 * time.Millisecond}.run,
		"the only node, cut off":             restart{nodes: 1, cutOff: true}.run,
		"two of three, over 1 ms":            restart{nodes: 3, roundTrip: time.Millisecond}.run,
		"two of three, cut off":              restart{nodes: 3, cutOff: true}.run,
		"a TTL of 60 s":                      restart{nodes: 1, opts: []redlock.LockOption{minute}}.run,
		"a TTL of 60 s, cut off":             restart{nodes: 1, cutOff: true, opts: []redlock.LockOption{minute}}.run,
		"a rival with a shorter TTL":         aRivalWithAShorterTTL,
		"a snapshot that takes 14 s to load": aSlowSnapshot,
		"just before the work ends":          aRestartJustBeforeTheWorkEnds,
	})
}

// restart has a majority restart under a holder, while the other nodes are out of reach.
// Then a new client asks.
type restart struct {
	nodes     int
	roundTrip time.Duration
	cutOff    bool
	opts      []redlock.LockOption
}

func (r restart) run(t *testing.T) {
	nodes := rig.Start(t, r.nodes)
	links := over(nodes, r.roundTrip)
	held := mustLock(t, open(t, links.Addrs(), r.opts...), name)
	nodes.AwaitHeld(name)

	check := assertKept
	if r.cutOff {
		links.Cut()
		check = assertTold
	}
	majority := r.nodes/2 + 1
	nodes[majority:].Freeze()
	nodes[:majority].Restart()

	check(t, held, restartPause, open(t, over(nodes, r.roundTrip).Addrs(), r.opts...))
}

// The holder has two nodes of three, so the one that restarts gives the rival a majority.
func aRivalWithAShorterTTL(t *testing.T) {
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	links[2].Refuse()
	held := mustLock(t, open(t, links.Addrs(), redlock.WithTTL(10*time.Second)), name)

	links.Cut()
	nodes[0].Restart()

	assertTold(t, held, restartPause, open(t, nodes.Addrs(), redlock.WithTTL(time.Second)))
}

// The uptime includes the time of loading, so the grace is over before any holder can reclaim.
func aSlowSnapshot(t *testing.T) {
	const keys, loading = 140, 14 * time.Second
	node := rig.Start(t, 1, "--dir", t.TempDir(), "--rdbcompression", "no", "--loading-process-events-interval-bytes", "1024",
		"--key-load-delay", strconv.FormatInt((loading/keys).Microseconds(), 10))[0]
	for i := range keys {
		node.Do("set", "data:"+strconv.Itoa(i), strings.Repeat("x", 1024))
	}
	node.Do("save")
	minute := redlock.WithTTL(time.Minute)
	held := rig.Hold(t, open(t, at(node), minute), 100, name)

	node.Restart()

	require.Equal(t, "1", node.Info("loading"))
	var contests sync.WaitGroup
	for i, lock := range held[:10] {
		rival := open(t, at(node), minute)
		contests.Go(func() {
			assert.ErrorIs(t, oneHolder(t, lock, name+strconv.Itoa(i), loading+noPause, rival), redlock.ErrLost)
		})
	}
	contests.Wait()
	for _, lock := range held {
		assert.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost)
	}
}

// Nobody else can have had the lock, as the server is in its grace.
func aRestartJustBeforeTheWorkEnds(t *testing.T) {
	node := rig.Start(t, 1)[0]

	assert.NoError(t, open(t, at(node)).Do(t.Context(), name, func(context.Context) error {
		node.Restart()
		time.Sleep(50 * time.Millisecond)
		return nil
	}))
}
