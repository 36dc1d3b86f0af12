package lease_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestAResumeThatFailsKeepsTheMinimumHold(t *testing.T) {
	bubble(t, func(f *fixture) {
		first, c := f.hold(paced(time.Minute)), f.client()
		_, err := first.Detach()
		require.NoError(f, err)

		f.each((*memnode.Node).Freeze, 0, 1, 2)
		ctx, cancel := context.WithTimeout(f.Context(), time.Millisecond)
		defer cancel()
		_, err = c.Resume(ctx, paced(time.Minute), format.Handle{Value: first.Value()})
		require.ErrorIs(f, err, context.DeadlineExceeded)
		f.each((*memnode.Node).Thaw, 0, 1, 2)

		_, err = c.Acquire(f.Context(), waiting(59*time.Second))
		assert.ErrorIs(f, err, errs.ErrTaken)
	})
}

func TestAHoldThatWasReleasedByForceIsNotResumedEvenIfItsValueIsBack(t *testing.T) {
	bubble(t, func(f *fixture) {
		first, c := f.hold(request()), f.client()
		_, err := first.Detach()
		require.NoError(f, err)
		require.NoError(f, c.admin.Revoke(f.Context(), "a", first.Value(), ttl))
		require.Zero(f, f.copies("a", first.Value()))

		f.plant("a", first.Value(), 0, 1, 2, 3, 4) // as a late acquire would
		_, err = c.Resume(f.Context(), request(), format.Handle{Value: first.Value()})
		assert.ErrorIs(f, err, errs.ErrLost)
		assert.Equal(f, 5, f.copies("a", first.Value()), "no node made the exchange")
	})
}

func TestAQuickReleaseLeavesNoHandedOverValueOnASlowNode(t *testing.T) {
	bubble(t, func(f *fixture) {
		first, c := f.hold(request()), f.client()
		_, err := first.Detach()
		require.NoError(f, err)
		f.nodes[4].Freeze()
		require.NoError(f, f.attempt(c, named("keeps the slow node's lane busy")))

		resumed, err := c.Resume(f.Context(), request(), format.Handle{Value: first.Value()})
		require.NoError(f, err)
		require.NoError(f, resumed.Release(f.Context()))
		f.nodes[4].Thaw()
		time.Sleep(timeout)

		assert.False(f, f.nodes[4].Miniredis().Exists("a"))
	})
}

func TestAResumeThatFailsIsNotSentToASlowNodeAfterwards(t *testing.T) {
	bubble(t, func(f *fixture) {
		first, c := f.hold(request()), f.client()
		_, err := first.Detach()
		require.NoError(f, err)
		f.nodes[4].Freeze()
		require.NoError(f, f.attempt(c, named("keeps the slow node's lane busy")))
		f.plant("a", "another", 0, 1, 2, 3)

		_, err = c.Resume(f.Context(), request(), format.Handle{Value: first.Value()})
		require.ErrorIs(f, err, errs.ErrLost)
		f.nodes[4].Thaw()
		time.Sleep(timeout)

		assert.Equal(f, 1, f.copies("a", first.Value()))
	})
}
