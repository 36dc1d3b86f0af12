package lease_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContextsEndBeforeTheReleaseIsSent(t *testing.T) {
	bubble(t, func(f *fixture) {
		var work atomic.Pointer[context.Context]
		var requests atomic.Int64
		l := f.holdOn(f.clientOn(f.nodes[0].ClientVia(relay(func() bool {
			if ctx := work.Load(); ctx != nil {
				requests.Add(1)
				assert.Error(f, (*ctx).Err(), "the release is on the wire")
			}
			return true
		}))), request())
		work.Store(new(l.Bind(f.Context())))

		require.NoError(f, l.Release(f.Context()))
		assert.Positive(f, requests.Load())
		assert.Zero(f, f.copies("a", l.Value()))
	})
}
