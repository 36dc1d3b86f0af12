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
		time.Sleep(3 * keepIdle)

		p := core.State[pacer]((*core.Client)(c))
		p.mu.Lock()
		defer p.mu.Unlock()
		assert.Positive(t, p.claimTime(), "it is the state that the calls used")
		assert.Empty(t, p.queues)
	})
}
