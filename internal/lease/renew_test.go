package lease_test

import (
	"runtime"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestTheWatchdogRenewsAtAThirdOfTheTTL(t *testing.T) {
	bubble(t, func(f *fixture) {
		l, start := f.hold(request()), time.Now()
		time.Sleep(ttl/3 - time.Millisecond)
		assert.Equal(f, start.Add(validity), l.Until())
		time.Sleep(2 * time.Millisecond)
		assert.Equal(f, start.Add(ttl/3+validity), l.Until())
		time.Sleep(10 * ttl)
		assert.NoError(f, l.Err())
	})
}

func TestLossIsSignalledAtOnceWhenAMajorityLacksTheKey(t *testing.T) {
	bubble(t, func(f *fixture) {
		l, start := f.hold(request()), time.Now()
		ctx := l.Bind(f.Context())
		f.each(func(n *memnode.Node) { n.Miniredis().Del("a") }, 0, 1, 2)
		<-ctx.Done()
		assert.Equal(f, ttl/3, time.Since(start))
		assert.Equal(f, 2, f.copies("a", l.Value()), "a lost lock is not healed")
	})
}

// The host is suspended during the renewal, so its majority comes before any timer.
func TestALateRenewalRevivesNothing(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(unwatched())
		until := l.Until()
		time.Sleep(ttl*2/3 + 50*time.Millisecond) // between two polls
		f.stall(2 * time.Millisecond)
		time.AfterFunc(time.Millisecond, func() { f.suspended.Store(int64(ttl / 2)) })

		assert.ErrorIs(f, l.Extend(f.Context()), errs.ErrLost)
		assert.ErrorIs(f, l.Err(), errs.ErrLost)
		assert.Equal(f, until, l.Until())
		synctest.Wait()
		assert.Equal(f, ttl, f.nodes[0].Miniredis().TTL("a"), "the nodes did grant it")
	})
}

func TestExtendLeavesALongerExpiryAlone(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(request())
		f.nodes[0].Miniredis().SetTTL("a", time.Hour)
		require.NoError(f, l.Extend(f.Context()))
		synctest.Wait()
		assert.Equal(f, time.Hour, f.nodes[0].Miniredis().TTL("a"))
	})
}

func TestRenewalsThatHangKeepNoGoroutines(t *testing.T) {
	bubble(t, func(f *fixture) {
		const count = 200
		c := f.clientOn(f.nodes[0].Client())
		for i := range count {
			f.holdNamed(c, strconv.Itoa(i), format.Exclusive, ttl)
		}
		f.nodes[0].Freeze()
		before := runtime.NumGoroutine()
		time.Sleep(ttl/3 + timeout/2)
		assert.Less(f, runtime.NumGoroutine()-before, count/4)

		f.nodes[0].Thaw()
		synctest.Wait()
		assert.EqualValues(f, count, f.renewals.Load())
	})
}

func TestAHookThatBlocksHoldsUpNoOtherRenewal(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.durable = true // so that the restart has no grace, and nothing is reclaimed
		c := f.clientOn(f.nodes[0].Client())
		c.leases.Renewed = func(names []string, _ error) {
			if names[0] == "stuck" {
				<-f.Context().Done()
			}
		}
		f.holdNamed(c, "stuck", format.Exclusive, ttl)
		other := f.holdNamed(c, "other", format.Exclusive, 4*ttl)
		f.nodes[0].Stop()
		time.Sleep(ttl / 3 * 11 / 10)
		f.nodes[0].Restart()
		time.Sleep(ttl)
		assert.ErrorIs(f, other.Err(), lease.ErrGone, "only a renewal can have found that")
	})
}
