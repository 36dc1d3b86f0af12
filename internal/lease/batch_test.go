package lease_test

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// inOneBatch makes a call on each lease while an earlier request holds up the only node.
func (f *fixture) inOneBatch(c client, call func(*lease.Lease, context.Context) error, leases ...*lease.Lease) []error {
	var calls sync.WaitGroup
	f.nodes[0].Freeze()
	calls.Go(func() {
		_, _ = round.Ask(f.Context(), c.leases.Nodes, "earlier", scripts.Inspect{Key: "earlier"}, round.Everyone{})
	})
	results := make([]error, len(leases))
	for i, l := range leases {
		synctest.Wait()
		calls.Go(func() { results[i] = call(l, f.Context()) })
	}
	synctest.Wait()
	f.nodes[0].Thaw()
	calls.Wait()
	return results
}

func TestRenewalsInOneBatchEachGetTheirOwnAnswerAndTTL(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, store := f.clientOn(f.nodes[0].Client()), f.nodes[0].Miniredis()
		taken, forced := f.holdNamed(c, "taken", format.Exclusive, ttl), f.holdNamed(c, "forced", format.Exclusive, ttl)
		short, long := f.holdNamed(c, "short", format.Exclusive, ttl), f.holdNamed(c, "long", format.Exclusive, 2*ttl)
		reader := f.holdNamed(c, "read", format.Shared, 3*ttl)
		f.plant("taken", "rival", 0)
		require.NoError(f, c.admin.Revoke(f.Context(), "forced", forced.Value(), ttl))
		time.Sleep(ttl / 4)

		results := f.inOneBatch(c, (*lease.Lease).Extend, short, taken, reader, forced, long)
		assert.NoError(f, results[0])
		assert.ErrorIs(f, results[1], lease.ErrGone)
		assert.NoError(f, results[2])
		assert.ErrorIs(f, results[3], errs.ErrForced)
		assert.NoError(f, results[4])
		for key, want := range map[string]time.Duration{"short": ttl, "long": 2 * ttl, "read": 3 * ttl, "taken": 0} {
			assert.Equal(f, want, store.TTL(key).Truncate(time.Second), key)
		}
	})
}

func TestReleasesInOneBatchFreeOnlyTheirOwnValues(t *testing.T) {
	bubble(t, func(f *fixture) {
		c := f.clientOn(f.nodes[0].Client())
		ours, taken := f.holdNamed(c, "ours", format.Exclusive, ttl), f.holdNamed(c, "taken", format.Exclusive, ttl)
		f.plant("taken", "rival", 0)

		results := f.inOneBatch(c, (*lease.Lease).Release, ours, taken)
		assert.NoError(f, results[0])
		assert.ErrorIs(f, results[1], errs.ErrLost)
		assert.Zero(f, f.copies("ours", ours.Value()))
		assert.Equal(f, 1, f.copies("taken", "rival"))
	})
}

func TestALinkThatTurnsOutNearGivesItsExtraConnectionsBack(t *testing.T) {
	bubble(t, func(f *fixture) {
		var delay atomic.Int64
		delay.Store(int64(10 * time.Millisecond))
		link := f.nodes[0].ClientVia(f.lag(&delay))
		c := f.clientOn(link)
		busy := func() int {
			var calls sync.WaitGroup
			for i := range 40 {
				calls.Go(func() {
					assert.NoError(f, f.holdNamed(c, strconv.Itoa(i), format.Exclusive, ttl).Release(f.Context()))
				})
				time.Sleep(3 * time.Millisecond)
			}
			calls.Wait()
			synctest.Wait()
			stats := link.PoolStats()
			return int(stats.TotalConns - stats.IdleConns)
		}
		require.Greater(f, max(busy(), busy()), 1) // a link's first batches go one at a time
		delay.Store(int64(100 * time.Microsecond))
		assert.Equal(f, 1, busy())
	})
}
