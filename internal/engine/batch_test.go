package engine

import (
	"context"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
)

func (f *fixture) holdOn(e *Engine, name string, kind Kind, ttl time.Duration) *Lease {
	s := spec()
	s.Names, s.Kind, s.TTL = []string{name}, kind, ttl
	lease, err := e.Acquire(f.Context(), s)
	require.NoError(f, err)
	return lease
}

// inOneBatch makes a call on each lease while an earlier request holds up the only node.
func (f *fixture) inOneBatch(call func(*Lease, context.Context) error, leases ...*Lease) []error {
	var calls sync.WaitGroup
	f.nodes[0].Freeze()
	calls.Go(func() { _, _ = leases[0].engine.Inspect(f.Context(), "earlier") })
	errs := make([]error, len(leases))
	for i, lease := range leases {
		synctest.Wait()
		calls.Go(func() { errs[i] = call(lease, f.Context()) })
	}
	synctest.Wait()
	f.nodes[0].Thaw()
	calls.Wait()
	return errs
}

func TestRenewalsInOneBatchEachGetTheirOwnAnswerAndTTL(t *testing.T) {
	bubble(t, func(f *fixture) {
		e, store := f.engineOn(f.clients()[:1]), f.nodes[0].Miniredis()
		taken, forced := f.holdOn(e, "taken", Exclusive, ttl), f.holdOn(e, "forced", Exclusive, ttl)
		short, long := f.holdOn(e, "short", Exclusive, ttl), f.holdOn(e, "long", Exclusive, 2*ttl)
		reader := f.holdOn(e, "read", Shared, 3*ttl)
		require.NoError(f, store.Set("taken", "rival"))
		require.NoError(f, e.Revoke(f.Context(), "forced", forced.value, ttl))
		time.Sleep(ttl / 4)

		errs := f.inOneBatch((*Lease).Extend, short, taken, reader, forced, long)
		assert.NoError(f, errs[0])
		assert.ErrorIs(f, errs[1], errGone)
		assert.NoError(f, errs[2])
		assert.ErrorIs(f, errs[3], ErrForced)
		assert.NoError(f, errs[4])
		for key, want := range map[string]time.Duration{"short": ttl, "long": 2 * ttl, "read": 3 * ttl, "taken": 0} {
			assert.Equal(f, want, store.TTL(key).Truncate(time.Second), key)
		}
	})
}

func TestReleasesInOneBatchFreeOnlyTheirOwnValues(t *testing.T) {
	bubble(t, func(f *fixture) {
		e := f.engineOn(f.clients()[:1])
		ours, taken := f.holdOn(e, "ours", Exclusive, ttl), f.holdOn(e, "taken", Exclusive, ttl)
		require.NoError(f, f.nodes[0].Miniredis().Set("taken", "rival"))

		errs := f.inOneBatch((*Lease).Release, ours, taken)
		assert.NoError(f, errs[0])
		assert.ErrorIs(f, errs[1], ErrLost)
		assert.Zero(f, f.copies("ours", ours.value))
		assert.Equal(f, 1, f.copies("taken", "rival"))
	})
}

func TestRenewalsThatHangKeepNoGoroutines(t *testing.T) {
	bubble(t, func(f *fixture) {
		const count = 200
		e := f.engineOn(f.clients()[:1])
		for i := range count {
			f.holdOn(e, strconv.Itoa(i), Exclusive, ttl)
		}
		f.each((*memnode.Node).Freeze, 0)
		before := runtime.NumGoroutine()
		time.Sleep(ttl/3 + timeout/2)
		assert.Less(f, runtime.NumGoroutine()-before, count/4)

		f.each((*memnode.Node).Thaw, 0)
		synctest.Wait()
		assert.EqualValues(f, count, f.renewals.Load())
	})
}

func TestAHookThatBlocksHoldsUpNoOtherRenewal(t *testing.T) {
	bubble(t, func(f *fixture) {
		e := f.engineOn(f.clients()[:1])
		e.Renewed = func(names []string, _ error) {
			if names[0] == "stuck" {
				<-f.Context().Done()
			}
		}
		f.holdOn(e, "stuck", Exclusive, ttl)
		other := f.holdOn(e, "other", Exclusive, 4*ttl)
		f.nodes[0].Stop()
		time.Sleep(ttl / 3 * 11 / 10)
		f.nodes[0].Restart()
		time.Sleep(ttl)
		assert.ErrorIs(f, other.Err(), errGone, "only a renewal can have found that")
	})
}

func TestALinkThatTurnsOutNearGivesItsExtraConnectionsBack(t *testing.T) {
	bubble(t, func(f *fixture) {
		var delay atomic.Int64
		delay.Store(int64(10 * time.Millisecond))
		client := f.nodes[0].ClientVia(f.lag(&delay))
		e := f.engineOn([]redis.UniversalClient{client})
		busy := func() int {
			var calls sync.WaitGroup
			for i := range 40 {
				calls.Go(func() { assert.NoError(f, f.holdOn(e, strconv.Itoa(i), Exclusive, ttl).Release(f.Context())) })
				time.Sleep(3 * time.Millisecond)
			}
			calls.Wait()
			synctest.Wait()
			stats := client.PoolStats()
			return int(stats.TotalConns - stats.IdleConns)
		}
		require.Greater(f, busy(), 1)
		delay.Store(int64(100 * time.Microsecond))
		assert.Equal(f, 1, busy())
	})
}
