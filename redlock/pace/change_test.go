package pace_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestALowerBurstInARollOutKeepsWithinTheLooserLimit(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		loose, tight := pace.Limit{Events: 10, Per: time.Second, Burst: 100}, pace.Limit{Events: 10, Per: time.Second, Burst: 10}
		old, rolled := nodes.Client(t), nodes.Client(t)
		total := admitted(t, 110, loose, old)
		for range 7 { // the tight caller writes last, and then all are quiet for longer than its burst takes
			time.Sleep(200 * time.Millisecond)
			total += admitted(t, 1, tight, rolled)
			time.Sleep(1200 * time.Millisecond)
			total += admitted(t, 110, loose, old)
		}
		assert.InDelta(t, 100+98, total, 1)
	})
}

func TestAFasterRateAppliesAtOnce(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, fast := nodes.Client(t), pace.Limit{Events: 100, Per: time.Second}
		require.Equal(t, 1, admitted(t, 2, pace.Limit{Events: 1, Per: time.Hour}, c))
		start := time.Now()
		for range 10 {
			require.NoError(t, pace.Wait(t.Context(), c, "api", fast))
		}
		assert.InDelta(t, 0.1, time.Since(start).Seconds(), 0.001)
	})
}

func TestAFasterRateDoesNotGiveTheBurstAgain(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		require.Equal(t, 7, admitted(t, 7, pace.Limit{Events: 1, Per: time.Hour, Burst: 10}, c))
		assert.Equal(t, 3, admitted(t, 10, pace.Limit{Events: 1, Per: time.Second, Burst: 10}, c))
	})
}

func TestABookingThatIsGivenUpGoesToTheNextCaller(t *testing.T) {
	onEachSet(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		limit, start := pace.Limit{Events: 1, Per: 2 * time.Second}, time.Now()
		quitter, patient := nodes.Client(t), nodes.Client(t)
		require.NoError(t, pace.Wait(t.Context(), patient, "api", limit))
		for turn := 1; turn <= 6; turn++ {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(1900*time.Millisecond, cancel) // by then it has booked
			require.ErrorIs(t, pace.Wait(ctx, quitter, "api", limit), context.Canceled)
			time.Sleep(time.Millisecond)
			require.NoError(t, pace.Wait(t.Context(), patient, "api", limit))
			assert.InDelta(t, 2*turn, time.Since(start).Seconds(), 0.001)
		}
	})
}

func TestAFastLimitResumesAtItsSteadyRateAfterARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes, limit := redlocktest.New(t, 1), pace.Limit{Events: 10, Per: time.Second, Burst: 50}
		require.Equal(t, 50, admitted(t, 50, limit, nodes.Client(t)))
		nodes.Restart(0)
		c, start := nodes.Client(t), time.Now()
		require.NoError(t, pace.Wait(t.Context(), c, "api", limit))
		assert.Less(t, time.Since(start), 5500*time.Millisecond)
		assert.Zero(t, admitted(t, 50, limit, c))
		time.Sleep(5 * time.Second)
		assert.Equal(t, 50, admitted(t, 60, limit, c))
	})
}
