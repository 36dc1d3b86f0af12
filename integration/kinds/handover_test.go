package kinds

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func detach(t *testing.T, lock *redlock.Lock) string {
	t.Helper()
	handle, err := lock.Detach()
	require.NoError(t, err)
	return handle
}

// awaitOnlySpentMarks waits until all that is left is the record of the handles that were used.
func awaitOnlySpentMarks(t *testing.T, nodes rig.Set) {
	t.Helper()
	for _, n := range nodes {
		rig.Eventually(t, "only marks to be left", func() bool {
			return !slices.ContainsFunc(n.Keys(), func(key string) bool { return !strings.Contains(key, ":spent-") })
		})
	}
	requireAllExpire(t, nodes)
}

func TestEachKindIsHandedOverOnceAndAheadOfTheLine(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 3)
		first := k.take(t, cs[0])
		before := token(t, first)
		settled(t, cs[0], 1)
		turn := writer.queue(t, cs[2], 1)
		handle := detach(t, first)
		assert.ErrorIs(t, context.Cause(first.Context()), redlock.ErrDetached)
		unlock(t, first)
		require.NoError(t, cs[0].Close())
		nodes[0].Kill()

		second, err := cs[1].Resume(t.Context(), handle+"\n")
		require.NoError(t, err)
		assert.True(t, second.Until().After(first.Until()))
		assert.Greater(t, token(t, second), before)
		holds := inspect(t, cs[1]).Holds
		require.Len(t, holds, 1)
		assert.Equal(t, k.shown, holds[0].Kind)

		_, err = cs[1].Resume(t.Context(), handle)
		assert.ErrorIs(t, err, redlock.ErrLost)
		require.NoError(t, second.Extend(t.Context()))
		assert.Empty(t, turn)
		unlock(t, second)
		admitted(t, turn)
	})
}

func TestOneOfTwoSimultaneousResumesWins(t *testing.T) {
	eachKind(t, func(t *testing.T, k kind, nodes rig.Set) {
		cs := clients(t, nodes, 2)
		for round := range 10 {
			lock := k.take(t, cs[0])
			for _, key := range k.names {
				nodes.AwaitHeld(key)
			}
			handle := detach(t, lock)
			locks := race(t, cs, redlock.ErrLost, func(_ int, c *redlock.Client) (*redlock.Lock, error) {
				return c.Resume(t.Context(), handle)
			})
			// Each name is decided by itself, so two callers can each win some names and both fail.
			if len(locks) > 0 || len(k.names) == 1 {
				require.Len(t, locks, 1, "round %d", round)
				require.NoError(t, locks[0].Extend(t.Context()))
			}
			unlock(t, locks...)
			awaitOnlySpentMarks(t, nodes)
		}
	})
}

func TestAnExpiredHandleDoesNotDisturbTheNextHolder(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 2)
	first := writer.take(t, cs[0], shortTTL)
	handle := detach(t, first)
	next := writer.await(t, cs[1])
	assert.Negative(t, time.Until(first.Until()))

	_, err := cs[0].Resume(t.Context(), handle)
	assert.ErrorIs(t, err, redlock.ErrLost)
	unlock(t, next)
	awaitOnlySpentMarks(t, nodes)
}

// Each rival gets one node, so all may fail. The lock must then be free, not stuck.
func TestResumesThatSplitTheNodesMakeAtMostOneHolder(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := scattered(t, nodes, 3)
	lock := writer.take(t, cs[0])
	nodes.AwaitHeld(name)
	handle := detach(t, lock)
	locks := race(t, cs, redlock.ErrNotAcquired, func(_ int, c *redlock.Client) (*redlock.Lock, error) {
		return c.Resume(t.Context(), handle)
	})
	require.LessOrEqual(t, len(locks), 1)
	unlock(t, locks...)
	awaitOnlySpentMarks(t, nodes)
}
