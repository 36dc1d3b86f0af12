package engine

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/scripts"
)

func waiting(limit time.Duration) Spec {
	s := spec()
	s.MaxWait = limit
	return s
}

func TestAWaiterThatReachesOnlyAMinorityLetsOthersPast(t *testing.T) {
	bubble(t, func(f *fixture) {
		holder, clients := f.hold(spec()), f.clients()
		cutOff := f.engineOn(clients)
		go func() {
			_, err := cutOff.Acquire(f.Context(), waiting(-1))
			assert.ErrorIs(f, err, ErrNotAcquired)
		}()
		synctest.Wait()
		for _, client := range clients[2:] {
			require.NoError(f, client.Close())
		}
		f.nodes[4].Stop()
		require.NoError(f, holder.Release(f.Context()))

		_, err := f.engine().Acquire(f.Context(), waiting(3*time.Second))
		assert.NoError(f, err)
	})
}

func TestAValueThatWasReleasedIsNotAskedForAgain(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each(func(n *memnode.Node) { require.NoError(f, n.Miniredis().Set("a", "rival")) }, 0, 1)
		e := f.engine()
		f.nodes[2].Freeze()
		seen := make(chan string, 1)
		time.AfterFunc(time.Millisecond, func() {
			value, _ := f.nodes[3].Miniredis().Get("a")
			seen <- value
		})
		time.AfterFunc(time.Second, f.nodes[2].Thaw)

		lease, err := e.Acquire(f.Context(), waiting(-1))
		require.NoError(f, err)
		released := <-seen
		require.NotEmpty(f, released)
		assert.NotEqual(f, released, lease.value)
	})
}

func TestAResumeThatFailsKeepsTheMinimumHold(t *testing.T) {
	bubble(t, func(f *fixture) {
		s := spec()
		s.MinHold = time.Minute
		first, e := f.hold(s), f.engine()
		_, err := first.Detach()
		require.NoError(f, err)

		s.Resumes = first.value
		f.each((*memnode.Node).Freeze, 0, 1, 2)
		ctx, cancel := context.WithTimeout(f.Context(), time.Millisecond)
		defer cancel()
		_, err = e.Acquire(ctx, s)
		require.ErrorIs(f, err, context.DeadlineExceeded)
		f.each((*memnode.Node).Thaw, 0, 1, 2)

		_, err = e.Acquire(f.Context(), waiting(59*time.Second))
		assert.ErrorIs(f, err, ErrTaken)
	})
}

func TestALateHealLeavesALaterHoldersRestAlone(t *testing.T) {
	bubble(t, func(f *fixture) {
		s := spec()
		s.MinHold = time.Minute
		require.NoError(f, f.hold(s).Release(f.Context()))
		synctest.Wait()

		late := scripts.Heal{Hold: scripts.Hold{Claim: scripts.Claim{Key: "a", Value: "earlier"}, TTL: ttl}}
		assert.Equal(f, int64(0), f.nodes[0].Client().Do(f.Context(), late.Command(true)...).Val())
	})
}
