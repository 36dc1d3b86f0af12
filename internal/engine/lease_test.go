package engine

import (
	"context"
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestValidityCountsFromTheSendAndLeavesOutDrift(t *testing.T) {
	bubble(t, func(f *fixture) {
		e, sent := f.engine(), time.Now()
		f.each((*memnode.Node).Freeze, 0, 1, 2)
		time.AfterFunc(300*time.Millisecond, func() { f.each((*memnode.Node).Thaw, 0, 1, 2) })
		lease, err := e.Acquire(f.Context(), spec())
		require.NoError(f, err)
		assert.Equal(f, sent.Add(validity), lease.Until())

		sent = time.Now()
		f.each((*memnode.Node).Freeze, 0, 1, 2)
		time.AfterFunc(300*time.Millisecond, func() { f.each((*memnode.Node).Thaw, 0, 1, 2) })
		require.NoError(f, lease.Extend(f.Context()))
		assert.Equal(f, sent.Add(validity), lease.Until())
	})
}

func TestAMajorityAfterTheEndOfValidityIsNotCounted(t *testing.T) {
	bubble(t, func(f *fixture) {
		e, s := f.engine(), spec()
		s.TTL = 100 * time.Millisecond
		f.each((*memnode.Node).Freeze, 0, 1, 2)
		time.AfterFunc(300*time.Millisecond, func() { f.each((*memnode.Node).Thaw, 0, 1, 2) })
		lease, err := e.Acquire(f.Context(), s)
		require.NoError(f, err, "the second round is in time")
		assert.Equal(f, 97*time.Millisecond, time.Until(lease.Until()))
	})
}

func TestARoundDoesNotWaitForASlowMinority(t *testing.T) {
	bubble(t, func(f *fixture) {
		e, start := f.engine(), time.Now()
		f.each((*memnode.Node).Freeze, 0, 1)
		lease, err := e.Acquire(f.Context(), spec())
		require.NoError(f, err)
		require.NoError(f, lease.Extend(f.Context()))
		require.NoError(f, lease.Release(f.Context()))
		assert.Zero(f, time.Since(start))
	})
}

func TestTheWatchdogRenewsAtAThirdOfTheTTL(t *testing.T) {
	bubble(t, func(f *fixture) {
		lease, start := f.hold(spec()), time.Now()
		time.Sleep(ttl/3 - time.Millisecond)
		assert.Equal(f, start.Add(validity), lease.Until())
		time.Sleep(2 * time.Millisecond)
		assert.Equal(f, start.Add(ttl/3+validity), lease.Until())
		time.Sleep(10 * ttl)
		assert.NoError(f, lease.Err())
	})
}

func TestLossIsSignalledByTheEndOfValidityWhileARenewalHangs(t *testing.T) {
	bubble(t, func(f *fixture) {
		lease := f.hold(spec())
		ctx := lease.Bind(f.Context())
		f.each((*memnode.Node).Freeze, 0, 1, 2)
		<-ctx.Done()
		assert.ErrorIs(f, context.Cause(ctx), ErrLost)
		assert.WithinRange(f, time.Now(), lease.Until().Add(-50*time.Millisecond), lease.Until())

		f.each((*memnode.Node).Thaw, 0, 1, 2)
		assert.ErrorIs(f, lease.Extend(f.Context()), ErrLost, "loss is final")
	})
}

func TestLossIsSignalledAtOnceWhenAMajorityLacksTheKey(t *testing.T) {
	bubble(t, func(f *fixture) {
		lease, start := f.hold(spec()), time.Now()
		ctx := lease.Bind(f.Context())
		f.each(func(n *memnode.Node) { n.Miniredis().Del("a") }, 0, 1, 2)
		<-ctx.Done()
		assert.Equal(f, ttl/3, time.Since(start))
		assert.Equal(f, 2, f.copies("a", lease.value), "a lost lock is not healed")
	})
}

func TestSuspendedTimeCountsAsPassed(t *testing.T) {
	bubble(t, func(f *fixture) {
		ctx, start := f.hold(spec()).Bind(f.Context()), time.Now()
		f.suspended.Store(int64(ttl))
		<-ctx.Done()
		assert.ErrorIs(f, context.Cause(ctx), ErrLost)
		assert.LessOrEqual(f, time.Since(start), suspendCheck)
	})
}

func TestAPartlyRefusedWinIsHealedSoon(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each(func(n *memnode.Node) { require.NoError(f, n.Miniredis().Set("a", "rival")) }, 0, 1)
		lease := f.hold(spec())
		f.nodes[0].Miniredis().Del("a")
		time.Sleep(2 * healAfter)
		assert.Equal(f, 4, f.copies("a", lease.value))
		assert.Equal(f, 1, f.copies("a", "rival"))

		time.Sleep(ttl)
		before := f.renewals.Load()
		time.Sleep(10 * ttl)
		assert.InDelta(f, 30, f.renewals.Load()-before, 1, "healing backs off to the watchdog's own pace")
	})
}

func TestNoRenewalShortensAKey(t *testing.T) {
	bubble(t, func(f *fixture) {
		lease := f.hold(spec())
		f.nodes[0].Miniredis().SetTTL("a", time.Hour)
		require.NoError(f, lease.Extend(f.Context()))
		synctest.Wait()
		assert.Equal(f, time.Hour, f.nodes[0].Miniredis().TTL("a"))
	})
}

func TestASilentNodeIsWaitedForOnlyOnceByANewSet(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each((*memnode.Node).Restart, 0, 1, 2)
		f.each((*memnode.Node).Freeze, 3, 4)
		e, start := f.engine(), time.Now()
		for range 3 {
			lease, err := e.Acquire(f.Context(), spec())
			require.NoError(f, err)
			require.NoError(f, lease.Release(f.Context()))
			assert.Equal(f, timeout, time.Since(start))
		}
	})
}

// lag relays a connection, and holds each request back by the delay then in force.
func (f *fixture) lag(delay *atomic.Int64) func(client, server net.Conn) {
	return func(client, server net.Conn) {
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		go func() {
			defer func() { _ = server.Close() }()
			for buffer := make([]byte, 1<<16); ; {
				n, err := client.Read(buffer)
				if err != nil || !sleep(f.Context(), nil, time.Duration(delay.Load())) {
					return
				}
				_, _ = server.Write(buffer[:n]) // the next read fails too
			}
		}()
	}
}

// Node a votes for a rival, restarts and is healed. The holder is cut off from c, where
// its key lapses before the rival's slow request arrives.
func TestARenewalDoesNotRestOnANodeThatForgotALongerTTLsVote(t *testing.T) {
	bubble(t, func(f *fixture) {
		a, b, c := f.nodes[0], f.nodes[1], f.nodes[2]
		engine := func(delay *atomic.Int64) *Engine {
			e := f.engineOn([]redis.UniversalClient{a.Client(), b.Client(), c.ClientVia(f.lag(delay))})
			e.LongestTTL = ttl
			return e
		}
		var holderLag, rivalLag atomic.Int64
		holders, rivals, short := engine(&holderLag), engine(&rivalLag), spec()
		short.TTL = 200 * time.Millisecond
		require.NoError(f, a.Miniredis().Set("a", "remains"))
		holder, err := holders.Acquire(f.Context(), short)
		require.NoError(f, err)
		synctest.Wait()
		a.Miniredis().Del("a")

		rivalLag.Store(int64(450 * time.Millisecond))
		time.AfterFunc(time.Millisecond, a.Restart)
		time.AfterFunc(170*time.Millisecond, func() { holderLag.Store(int64(time.Hour)) })
		_, err = rivals.Acquire(f.Context(), spec())
		require.NoError(f, err)
		assert.ErrorIs(f, holder.Err(), ErrLost)
	})
}

func TestAHealedNodeCountsSoonAfterItsRestart(t *testing.T) {
	bubble(t, func(f *fixture) {
		lease, err := f.engineOn(f.clients()[:3]).Acquire(f.Context(), spec())
		require.NoError(f, err)
		time.Sleep(ttl/3 - time.Millisecond)
		f.nodes[0].Restart()
		time.Sleep(10 * healAfter)
		f.nodes[1].Stop()
		time.Sleep(2 * ttl)
		assert.NoError(f, lease.Err())
	})
}
