package pacer

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestASlotIsUsedOnceAndOnlyWithinItsSpan(t *testing.T) {
	for seed := range uint64(500) {
		dice, start := rand.New(rand.NewPCG(seed, 0)), time.Now()
		limit := Limit{Interval: time.Duration(1 + dice.IntN(1000)), Burst: 1 + dice.Int64N(20)}
		k := stock{limit: limit, stretches: []stretch{{due: start, lapses: start.Add(limit.span()), slots: 50}}}
		last, now := start.Add(-limit.Interval), start.Add(-limit.times(5))
		for range 200 {
			now = now.Add(time.Duration(dice.Int64N(3)) * time.Duration(dice.Int64N(int64(limit.Interval)+1)))
			due, taken := k.take(now, now, true)
			if next := last.Add(limit.Interval); !taken {
				usable := !next.After(now) && now.Sub(next) <= limit.span() && next.Sub(start) < limit.times(50)
				require.False(t, usable, "seed %d: a slot was there", seed)
				continue
			}
			require.WithinRange(t, now, due, due.Add(limit.span()), "seed %d", seed)
			require.WithinRange(t, due, last.Add(limit.Interval), start.Add(limit.times(49)), "seed %d", seed)
			last = due
		}
	}
}

func TestOnlyAShortDelayOfATimerIsForgiven(t *testing.T) {
	for late, forgiven := range map[time.Duration]bool{timerSlack: true, timerSlack + 1: false} {
		due := time.Now()
		k := stock{limit: Limit{Interval: 100 * time.Millisecond, Burst: 1}, stretches: []stretch{{due: due, lapses: due, slots: 1}}}
		_, taken := k.take(due.Add(-time.Second), due.Add(late), true)
		require.Equal(t, forgiven, taken, late)
	}
}
