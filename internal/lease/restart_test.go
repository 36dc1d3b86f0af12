package lease_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestAServerIsYoungForTheLifeOfAKey(t *testing.T) {
	for name, c := range map[string]struct{ minHold, longestTTL, life time.Duration }{
		"its TTL":                      {life: ttl},
		"its TTL and its minimum hold": {minHold: ttl, life: 2 * ttl},
		"another client's longer TTL":  {longestTTL: 4 * ttl, life: 4 * ttl},
	} {
		bubble(t, func(f *fixture) {
			f.nodes[0].Restart()
			f.nodes[1].Stop() // so that a majority needs the restarted node
			client := f.clientOn(f.links()[:3]...)
			client.leases.LongestTTL = c.longestTTL

			time.Sleep(c.life)
			_, err := client.Acquire(f.Context(), paced(c.minHold))
			require.ErrorContains(f, err, "it is young", name)
			time.Sleep(2 * time.Second)
			_, err = client.Acquire(f.Context(), paced(c.minHold))
			assert.NoError(f, err, name)
		})
	}
}

func TestAYoungYesDoesNotMakeAHolder(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "remains", 3, 4)
		holder := f.hold(unwatched())
		f.each(func(n *memnode.Node) { n.Miniredis().Del("a") }, 3, 4)
		f.nodes[2].Restart()

		_, err := f.client().Acquire(f.Context(), request())
		assert.ErrorIs(f, err, errs.ErrTaken)
		assert.NoError(f, holder.Err())
	})
}

func TestAnOlderNodeVetoesYoungOnes(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.hold(unwatched())
		f.each((*memnode.Node).Restart, 0, 1, 2, 3)
		rival := f.client()
		_, err := rival.Acquire(f.Context(), request())
		require.ErrorIs(f, err, errs.ErrTaken)

		f.nodes[4].Miniredis().Del("a")
		_, err = rival.Acquire(f.Context(), request())
		assert.NoError(f, err, "the young ones count once it has no objection")
	})
}

func TestASilentNodeIsWaitedForOnlyOnceByANewSet(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each((*memnode.Node).Restart, 0, 1, 2)
		f.each((*memnode.Node).Freeze, 3, 4)
		c, start := f.client(), time.Now()
		for range 3 {
			require.NoError(f, f.holdOn(c, request()).Release(f.Context()))
			assert.Equal(f, timeout, time.Since(start))
		}
	})
}

func TestARenewalDoesNotRestOnARestartedServer(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "remains", 0) // so that it is no backer
		l := f.holdOn(f.clientOn(f.links()[:3]...), unwatched())
		until := l.Until()
		time.Sleep(ttl / 3)
		f.nodes[0].Restart()
		f.plant("a", l.ID(), 0) // as a heal would
		f.nodes[1].Stop()

		err := l.Extend(f.Context())
		assert.ErrorIs(f, err, errs.ErrNoQuorum)
		assert.ErrorContains(f, err, "it has restarted")
		assert.Equal(f, until, l.Until())
	})
}

// Node a votes for a rival, restarts and is healed. The holder is cut off from c, where
// its key lapses before the rival's slow request arrives.
func TestARenewalDoesNotRestOnANodeThatForgotALongerTTLsVote(t *testing.T) {
	bubble(t, func(f *fixture) {
		a, b, c := f.nodes[0], f.nodes[1], f.nodes[2]
		lagging := func(delay *atomic.Int64) client {
			client := f.clientOn(a.Client(), b.Client(), c.ClientVia(f.lag(delay)))
			client.leases.LongestTTL = ttl
			return client
		}
		var holderLag, rivalLag atomic.Int64
		holders, rivals, short := lagging(&holderLag), lagging(&rivalLag), request()
		short.TTL = 200 * time.Millisecond
		f.plant("a", "remains", 0)
		holder := f.holdOn(holders, short)
		a.Miniredis().Del("a")

		rivalLag.Store(int64(450 * time.Millisecond))
		time.AfterFunc(time.Millisecond, a.Restart)
		time.AfterFunc(170*time.Millisecond, func() { holderLag.Store(int64(time.Hour)) })
		_, err := rivals.Acquire(f.Context(), request())
		require.NoError(f, err)
		assert.ErrorIs(f, holder.Err(), errs.ErrLost)
	})
}

func TestAHealedNodeCountsSoonAfterItsRestart(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.holdOn(f.clientOn(f.links()[:3]...), request())
		time.Sleep(ttl/3 - time.Millisecond)
		f.nodes[0].Restart()
		time.Sleep(10 * lease.HealAfter)
		f.nodes[1].Stop()
		time.Sleep(2 * ttl)
		assert.NoError(f, l.Err())
	})
}
