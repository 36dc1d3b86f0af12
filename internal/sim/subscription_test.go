package sim

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// This schedule hangs if a subscription's handshake takes virtual time. See connection.
func TestAClientThatClosesWhileItsSubscriptionReconnectsDoesNotStopTheClock(t *testing.T) {
	forEachSeed(t, 1, func(t *testing.T, seed uint64) {
		w := newWorld(t, rand.New(rand.NewPCG(seed, 0)), setup{nodes: 3, clients: 2, ttl: time.Second, roundTrip: ms})
		defer w.finish(t, "A scripted schedule.")
		_, err := w.lockers[0].TryLock(t.Context(), name)
		require.NoError(t, err)
		waited := make(chan error)
		go func() {
			_, err := w.lockers[1].Lock(t.Context(), name)
			waited <- err
		}()
		time.Sleep(100 * ms)

		w.links[1][0].set(weather{requestDelay: 400 * ms, replyDelay: ms})
		w.restart(0)
		time.Sleep(10 * ms)

		assert.NoError(t, w.lockers[1].Close())
		assert.ErrorIs(t, <-waited, redlock.ErrClosed)
	})
}
