package lease_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/errs"
)

func TestAMinimumHoldOutlivesItsHolder(t *testing.T) {
	bubble(t, func(f *fixture) {
		dying, rival := f.client(), f.client()
		f.holdOn(dying, paced(time.Minute))
		dying.leases.Close() // it neither renews nor releases

		time.Sleep(time.Minute - time.Millisecond)
		_, err := rival.Acquire(f.Context(), request())
		require.ErrorIs(f, err, errs.ErrTaken)
		_, err = rival.Acquire(f.Context(), waiting(2*ttl))
		assert.NoError(f, err)
	})
}

func TestStartWorkMovesTheMinimumHold(t *testing.T) {
	for _, dies := range []bool{false, true} {
		bubble(t, func(f *fixture) {
			holder := f.client()
			l := f.holdOn(holder, paced(10*time.Second))
			time.Sleep(2 * time.Second)
			l.StartWork()
			started := time.Now()
			if dies {
				holder.leases.Close()
			} else {
				require.NoError(f, l.Release(f.Context()))
			}

			_, err := f.client().Acquire(f.Context(), waiting(time.Minute))
			require.NoError(f, err)
			assert.GreaterOrEqual(f, time.Since(started), 10*time.Second, "dies: %t", dies)
		})
	}
}

func TestStartWorkMovesTheMaximumHoldButRevivesNothing(t *testing.T) {
	bubble(t, func(f *fixture) {
		limited := request()
		limited.MaxHold = 3 * time.Second
		l, err := f.client().Acquire(f.Context(), limited)
		require.NoError(f, err)
		time.Sleep(2 * time.Second)
		l.StartWork()
		started := time.Now()
		<-l.Context().Done()
		assert.Equal(f, 3*time.Second, time.Since(started))

		l.StartWork()
		assert.ErrorIs(f, l.Extend(f.Context()), errs.ErrMaxHold)
	})
}
