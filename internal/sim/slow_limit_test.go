package sim

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock/pace"
)

// The burst takes 30 s to come back, so the restarted node's grace is over long before that.
func TestARestartedNodeDoesNotGiveASlowLimitsBurstTwice(t *testing.T) {
	const burst = 6
	paced(t, setup{nodes: 3, clients: 2, roundTrip: ms}, pace.Limit{Events: 1, Per: 5 * time.Second, Burst: burst}, func(t *testing.T, a *admissions) {
		a.cut(a.links[0][2], time.Now().Add(2*time.Minute))
		a.cut(a.links[1][0], time.Now().Add(2*time.Minute))
		for range burst {
			assert.True(t, a.call(t.Context(), 0, false))
		}
		a.restart(1) // the one node that both clients reach
		a.during(time.Minute, func(ctx context.Context, all *sync.WaitGroup) { a.saturate(ctx, all, 1, 1, true, 0) })
		assert.Greater(t, len(a.times), burst, "it counts again in the end")
	})
}
