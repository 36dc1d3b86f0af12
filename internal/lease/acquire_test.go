package lease_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestAMajorityIsOfTheConfiguredNodes(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.each((*memnode.Node).Stop, 0, 1)
		require.NoError(f, f.hold(request()).Release(f.Context()), "three of five")

		_, err := f.clientOn(f.links()[:4]...).Acquire(f.Context(), request())
		assert.ErrorIs(f, err, errs.ErrNoQuorum, "two of four")
		f.nodes[2].Stop()
		_, err = f.client().Acquire(f.Context(), request())
		assert.ErrorIs(f, err, errs.ErrNoQuorum, "two of five")
	})
}

func TestEveryNameNeedsAMajority(t *testing.T) {
	names := []string{"a", "b", "c"}
	for _, taken := range names {
		bubble(t, func(f *fixture) {
			c, r := f.client(), request()
			r.Names = names
			f.plant(taken, "rival", 0, 1, 2)
			_, err := c.Acquire(f.Context(), r)
			require.ErrorIs(f, err, errs.ErrTaken, taken)

			f.nodes[0].Miniredis().Del(taken)
			_, err = c.Acquire(f.Context(), r)
			assert.NoError(f, err, taken)
		})
	}
}

func TestAMajorityAfterTheEndOfValidityIsNotCounted(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, r := f.client(), request()
		r.TTL = 100 * time.Millisecond
		f.stall(300 * time.Millisecond)
		l, err := c.Acquire(f.Context(), r)
		require.NoError(f, err, "the second round is in time")
		assert.Equal(f, 97*time.Millisecond, time.Until(l.Until()))
	})
}

func TestARoundDoesNotWaitForASlowMinority(t *testing.T) {
	bubble(t, func(f *fixture) {
		c, start := f.client(), time.Now()
		f.each((*memnode.Node).Freeze, 0, 1)
		l := f.holdOn(c, request())
		require.NoError(f, l.Extend(f.Context()))
		require.NoError(f, l.Release(f.Context()))
		assert.Zero(f, time.Since(start))
	})
}

func TestEachAttemptHasANewValue(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "rival", 0, 1)
		c := f.client()
		f.nodes[2].Freeze()
		seen := make(chan string, 1)
		time.AfterFunc(time.Millisecond, func() {
			value, _ := f.nodes[3].Miniredis().Get("a")
			seen <- value
		})
		time.AfterFunc(time.Second, f.nodes[2].Thaw)

		l := f.holdOn(c, waiting(-1))
		released := <-seen
		require.NotEmpty(f, released)
		assert.NotEqual(f, released, l.Value())
	})
}

func TestAWaiterThatReachesOnlyAMinorityLetsOthersPast(t *testing.T) {
	bubble(t, func(f *fixture) {
		holder, links := f.hold(request()), f.links()
		cutOff := f.clientOn(links...)
		go func() {
			_, err := cutOff.Acquire(f.Context(), waiting(-1))
			assert.ErrorIs(f, err, errs.ErrNotAcquired)
		}()
		synctest.Wait()
		for _, link := range links[2:] {
			require.NoError(f, link.Close())
		}
		f.nodes[4].Stop()
		require.NoError(f, holder.Release(f.Context()))

		_, err := f.client().Acquire(f.Context(), waiting(3*time.Second))
		assert.NoError(f, err)
	})
}
