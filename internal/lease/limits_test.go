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
