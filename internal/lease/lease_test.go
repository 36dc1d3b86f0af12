package lease_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestValidityCountsFromTheSending(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, sent := f.client(), time.Now()
		f.stall(300 * time.Millisecond)
		l := f.holdOn(c, request())
		assert.Equal(f, sent.Add(validity), l.Until())

		sent = time.Now()
		f.stall(300 * time.Millisecond)
		require.NoError(f, l.Extend(f.Context()))
		assert.Equal(f, sent.Add(validity), l.Until())
	})
}

func TestValidityLeavesOutDrift(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(request())
		assert.Equal(f, ttl, f.nodes[0].Miniredis().TTL("a"))
		assert.Equal(f, ttl-ttl/100-2*time.Millisecond, time.Until(l.Until()))
	})
}

func TestLossIsSignalledWhileARenewalHangs(t *testing.T) {
	// With the longer time-out, the renewal is still open when validity ends.
	for _, nodeTimeout := range []time.Duration{timeout, 2 * ttl} {
		bubble(t, func(f *fixture) {
			f.timeout = nodeTimeout
			l := f.hold(request())
			ctx := l.Bind(f.Context())
			f.each((*memnode.Node).Freeze, 0, 1, 2)
			<-ctx.Done()
			assert.ErrorIs(f, context.Cause(ctx), errs.ErrLost)
			assert.WithinRange(f, time.Now(), l.Until().Add(-50*time.Millisecond), l.Until())

			f.each((*memnode.Node).Thaw, 0, 1, 2)
			assert.ErrorIs(f, l.Extend(f.Context()), errs.ErrLost, "loss is final")
		})
	}
}

// stuckContext is a caller's context that hangs when a child is taken off it.
type stuckContext struct {
	context.Context
	freed chan struct{}
}

func (c stuckContext) Value(any) any { return nil } // so that package context turns to AfterFunc

func (c stuckContext) AfterFunc(func()) (stop func() bool) {
	return func() bool { <-c.freed; return true }
}

func TestOneLeaseHoldsUpNoOthersLoss(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, stuck := f.client(), stuckContext{f.Context(), make(chan struct{})}
		defer close(stuck.freed)
		f.holdOn(c, unwatched()).Bind(stuck)
		later := unwatched()
		later.Names, later.TTL = []string{"b"}, 2*ttl
		ctx := f.holdOn(c, later).Context()

		time.Sleep(2 * validity)
		assert.ErrorIs(f, context.Cause(ctx), errs.ErrLost)
	})
}

func TestAContextHasTheSameCauseWheneverItIsMade(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(request())
		early := l.Bind(f.Context())
		time.Sleep(time.Millisecond) // for the last node's yes
		for _, n := range f.nodes {
			n.Miniredis().FlushAll()
		}

		require.ErrorIs(f, l.Release(f.Context()), errs.ErrLost)

		assert.Equal(f, context.Canceled, context.Cause(early))
		assert.Equal(f, context.Canceled, context.Cause(l.Context()))
	})
}

func TestSuspendedTimeCountsAsPassed(t *testing.T) {
	bubble(t, func(f *fixture) {
		ctx, start := f.hold(request()).Bind(f.Context()), time.Now()
		f.suspended.Store(int64(ttl))
		<-ctx.Done()
		assert.ErrorIs(f, context.Cause(ctx), errs.ErrLost)
		assert.LessOrEqual(f, time.Since(start), lease.SuspendCheck)
	})
}

func TestALossIsSeenBeforeTheTimerFires(t *testing.T) {
	bubble(t, func(f *fixture) {
		l := f.hold(request())
		ctx := l.Bind(f.Context())
		f.suspended.Store(int64(ttl))
		require.NoError(f, ctx.Err(), "no timer has had its turn")
		assert.ErrorIs(f, l.Err(), errs.ErrLost)
		assert.ErrorIs(f, context.Cause(ctx), errs.ErrLost)
	})
}

func TestAnEndIsFinal(t *testing.T) {
	for cause, end := range map[error]func(client, *lease.Lease){
		errs.ErrClosed:   func(c client, _ *lease.Lease) { c.leases.Close() },
		errs.ErrDetached: func(_ client, l *lease.Lease) { _, _ = l.Detach() },
		context.Canceled: func(_ client, l *lease.Lease) { _ = l.Release(context.Background()) },
	} {
		bubble(t, func(f *fixture) {
			c := f.client()
			l := f.holdOn(c, request())
			time.Sleep(ttl/3 - time.Millisecond)
			f.stall(100 * time.Millisecond)
			time.Sleep(50 * time.Millisecond)
			end(c, l)
			time.Sleep(100 * time.Millisecond)
			require.EqualValues(f, 1, f.renewals.Load())
			require.ErrorIs(f, l.Err(), cause, "after the renewal that was under way")

			_ = l.Release(f.Context())
			assert.ErrorIs(f, l.Err(), cause, "after a release")
			assert.ErrorIs(f, context.Cause(l.Bind(f.Context())), cause)
		})
	}
}
