//go:build load

package load

import (
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// starve leaves the process one thread, and keeps that busy until the test ends. Each
// of 32 goroutines runs for 10 to 20 ms, so any other waits about a node time-out for its turn.
func starve(t *testing.T) {
	procs := runtime.GOMAXPROCS(1)
	var stop atomic.Bool
	var busy sync.WaitGroup
	t.Cleanup(func() {
		stop.Store(true)
		busy.Wait()
		runtime.GOMAXPROCS(procs)
	})
	for range 32 {
		busy.Go(func() {
			for !stop.Load() {
			}
		})
	}
	time.Sleep(time.Second) // until all of them are running
}

func TestAStarvedProcessWinsLocksAndBlamesNoNode(t *testing.T) {
	var blame rig.Blame
	c := client(t, rig.Start(t, 3), blame.Option())
	starve(t)
	defer blame.AssertNone(t)

	// Not just three: on loopback a reply may be there before the client has to wait for it.
	for won, start := 0, time.Now(); won < 3 || time.Since(start) < 10*time.Second; won++ {
		lock, err := c.Lock(within(t, 20*time.Second), name)
		require.NoError(t, err, "after %d locks", won)
		assert.NoError(t, lock.Unlock(t.Context()))
	}
}

func TestAStarvedProcessKeepsItsLocks(t *testing.T) {
	var blame rig.Blame
	held := rig.Hold(t, client(t, rig.Start(t, 3), blame.Option()), 50, name)
	starve(t)

	time.Sleep(12 * time.Second) // past the default TTL

	held.AssertKept(t)
	blame.AssertNone(t)
}
