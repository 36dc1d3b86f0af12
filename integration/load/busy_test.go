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
	"github.com/goredlock/go-redlock/redlock"
)

func TestALockIsKeptBesideBusyGoroutinesOnOneProcessor(t *testing.T) {
	nodes := rig.Start(t, 1)
	c := rig.Open(t, nodes.Addrs())
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	for _, busy := range []int{16, 24} {
		lock, err := c.Lock(t.Context(), "a", redlock.WithTTL(2*time.Second))
		require.NoError(t, err)
		var spinners sync.WaitGroup
		var stop atomic.Bool
		time.AfterFunc(12*time.Second, func() { stop.Store(true) })
		for range busy {
			spinners.Go(func() {
				for !stop.Load() {
					continue
				}
			})
		}
		spinners.Wait()
		assert.NoError(t, lock.Unlock(t.Context()), "beside %d", busy)
	}
}
