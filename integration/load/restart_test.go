//go:build load

package load

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// peakHeap sleeps for d, and returns the most megabytes that a collection found in use meanwhile.
func peakHeap(d time.Duration) (peak float64) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(20 * ms) {
		metrics.Read(live)
		peak = max(peak, float64(live[0].Value.Uint64())/1e6)
	}
	return peak
}

func TestAHundredThousandLocksOutlastARestartOfTheOnlyNode(t *testing.T) {
	const horizon = 10 * time.Second // the default, as is the TTL
	nodes := rig.Start(t, 1)
	held := rig.Hold(t, client(t, nodes), 100_000, name)
	runtime.GC()
	normal := peakHeap(2 * horizon / 3) // two renewals of each
	held.AssertKept(t)

	nodes.Restart()
	after := peakHeap(horizon + horizon/2) // past the validity that they had, and past the grace

	t.Logf("the heap's peak: %.0f MB in normal work, %.0f MB after the restart", normal, after)
	held.AssertKept(t)
	assert.EqualValues(t, len(held), nodes[0].Admin.DBSize(t.Context()).Val(), "keys that were put back")
	assert.Less(t, after, 3*normal)
}
