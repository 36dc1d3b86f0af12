//go:build load && unix

package load

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// coresUsed sleeps for d, and returns how many cores the process kept busy meanwhile.
func coresUsed(t *testing.T, d time.Duration) float64 {
	t.Helper()
	used := func() time.Duration {
		var usage syscall.Rusage
		require.NoError(t, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	took := rig.Timed(func() { time.Sleep(d) })
	return (used() - before).Seconds() / took.Seconds()
}

func TestAHundredThousandLocksOutlastAnOutageThatCostsLessThanNormalWork(t *testing.T) {
	const ttl, outage = 10 * time.Second, 5500 * ms
	nodes := rig.Start(t, 3)
	held := rig.Hold(t, client(t, nodes), 100_000, name, redlock.WithTTL(ttl))
	normal := coresUsed(t, 2*ttl/3) // two renewals of each
	held.AssertKept(t)

	nodes[:2].Freeze()
	frozen := coresUsed(t, outage)
	nodes[:2].Thaw()
	time.Sleep(ttl - outage) // past the validity that they had

	t.Logf("cores used: %.2f in normal work, %.2f in the outage", normal, frozen)
	assert.Less(t, frozen, normal)
	held.AssertKept(t)
}
