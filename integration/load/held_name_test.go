//go:build load

package load

import (
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// Requests about one name leave a batch at a time, so on a slow link their queue is long.
// The lock is kept only if its renewals pass that queue.
func TestAFloodOfTriesForAHeldNameDoesNotCostItsLock(t *testing.T) {
	for title, opts := range map[string][]redlock.LockOption{
		"exclusive": nil,
		"shared":    {redlock.WithShared()},
	} {
		t.Run(title, func(t *testing.T) {
			var blame rig.Blame
			c := rig.Start(t, 3).Distant(1, 10*ms, blame.Option())[0]
			lock, err := c.TryLock(t.Context(), name, redlock.WithTTL(heldTTL))
			require.NoError(t, err)

			var granted, refused, failed atomic.Int64
			end := time.Now().Add(floodFor)
			ctx := within(t, floodFor+rig.Patience)
			together(narrowCallers, func(int) {
				for time.Now().Before(end) {
					switch _, err := c.TryLock(ctx, name, opts...); {
					case err == nil:
						granted.Add(1)
					case errors.Is(err, redlock.ErrTaken):
						refused.Add(1)
					default:
						failed.Add(1)
						time.Sleep(10 * ms)
					}
				}
			})

			t.Logf("%d tries were refused, and %d failed otherwise", refused.Load(), failed.Load())
			assert.Positive(t, refused.Load())
			assert.Zero(t, granted.Load(), "tries that got a lock which was held")
			rig.Held{lock}.AssertKept(t)
			blame.AssertNone(t)
		})
	}
}
