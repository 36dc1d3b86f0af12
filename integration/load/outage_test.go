//go:build load && unix

package load

import (
	"context"
	"slices"
	"sync"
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

// All leases share one timer, so each loss waits for those that are due before it.
func TestEachOfAHundredThousandHoldersHearsOfItsLossBeforeItsKeyExpires(t *testing.T) {
	const drift = 100 * ms // the default for a TTL of 10 s
	nodes := rig.Start(t, 3)
	held := rig.Hold(t, client(t, nodes), 100_000, name, redlock.WithTTL(10*time.Second))
	var heard sync.WaitGroup
	late := make([]time.Duration, len(held))
	for i, lock := range held {
		heard.Add(1)
		context.AfterFunc(lock.Context(), func() {
			late[i] = time.Since(lock.Until())
			heard.Done()
		})
	}
	time.Sleep(5 * time.Second) // renewals, which go in batches, bring the ends closer together

	nodes[:2].Freeze()
	defer nodes[:2].Thaw()
	heard.Wait()

	t.Logf("the losses came from %v to %v after the end of validity", slices.Min(late), slices.Max(late))
	assert.Less(t, slices.Max(late), drift)
}
