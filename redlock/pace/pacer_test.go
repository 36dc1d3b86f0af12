package pace

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/core"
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
		p := core.State[pacer]((*core.Client)(c))
		queues := func() int {
			p.mu.Lock()
			defer p.mu.Unlock()
			return len(p.queues)
		}
		require.Positive(t, queues())
		time.Sleep(3 * keepIdle)
		assert.Zero(t, queues())
	})
}
