package pace

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestAnIdleLimitLeavesNothingInTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := redlocktest.New(t, 1).Client(t)
		for name := range 5 { // each stops at another point of a stretch, with the next one claimed
			for range 100 + 7*name {
				require.NoError(t, Wait(t.Context(), c, strconv.Itoa(name), Limit{Events: 1000, Per: time.Second, Burst: 20}))
			}
		}
		require.Positive(t, queuesOf(c))
		time.Sleep(3 * keepIdle)
		assert.Zero(t, queuesOf(c))
	})
}

func TestALimitForEachUserIsKeptInTheClientOnlyWhileItIsUsedUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, limit := redlocktest.New(t, 1).Client(t), Limit{Events: 3, Per: time.Minute, Burst: 3}
		for user := range 50 {
			require.NoError(t, Wait(t.Context(), c, strconv.Itoa(user), limit))
		}
		synctest.Wait()
		assert.Zero(t, queuesOf(c))

		for range limit.Burst {
			require.NoError(t, Wait(t.Context(), c, "greedy", limit))
		}
		synctest.Wait()
		assert.Equal(t, 1, queuesOf(c), "it spares the nodes a claim for each call that must be refused")
	})
}

func queuesOf(c *redlock.Client) int {
	p := core.State[pacer]((*core.Client)(c))
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.queues)
}
