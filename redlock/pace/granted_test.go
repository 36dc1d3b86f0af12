package pace

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestASlotIsUsedOnceAndOnlyWithinItsSpan(t *testing.T) {
	for seed := range uint64(500) {
		dice, start := rand.New(rand.NewPCG(seed, 0)), time.Now()
		limit := rate{interval: time.Duration(1 + dice.IntN(1000)), burst: 1 + dice.Int64N(20)}
		g := grantedSlots{limit: limit, stretches: []stretch{{due: start, lapses: start.Add(limit.span()), slots: 50, giveBack: func(int64) {}}}}
		last, now := start.Add(-limit.interval), start.Add(-limit.times(5))
		for range 200 {
			now = now.Add(time.Duration(dice.Int64N(3)) * time.Duration(dice.Int64N(int64(limit.interval)+1)))
			var due time.Time
			if s := g.next(now, now, 1); s != nil {
				due = s.due
			}
			taken := g.take(now, now, 1)
			if next := last.Add(limit.interval); !taken {
				usable := !next.After(now) && now.Sub(next) <= limit.span() && next.Sub(start) < limit.times(50)
				require.False(t, usable, "seed %d: a slot was there", seed)
				continue
			}
			require.WithinRange(t, now, due, due.Add(limit.span()), "seed %d", seed)
			require.WithinRange(t, due, last.Add(limit.interval), start.Add(limit.times(49)), "seed %d", seed)
			last = due
		}
	}
}

func TestOnlyAShortDelayOfATimerIsForgiven(t *testing.T) {
	for late, forgiven := range map[time.Duration]bool{timerSlack: true, timerSlack + 1: false} {
		due := time.Now()
		g := grantedSlots{limit: rate{interval: 100 * time.Millisecond, burst: 1}, stretches: []stretch{{due: due, lapses: due, slots: 1, giveBack: func(int64) {}}}}
		taken := g.take(due.Add(-time.Second), due.Add(late), 1)
		require.Equal(t, forgiven, taken, late)
	}
}

func TestOnlyWhatFollowsTheLastUsedSlotIsGivenBack(t *testing.T) {
	start, limit, kept := time.Now(), rate{interval: time.Second, burst: 10}, []int64{}
	g := grantedSlots{limit: limit, stretches: []stretch{{
		due: start, lapses: start.Add(limit.span()), slots: 8, giveBack: func(n int64) { kept = append(kept, n) },
	}}}
	now := start.Add(10500 * time.Millisecond) // two have lapsed
	require.True(t, g.take(now, now, 3))
	require.False(t, g.take(now, now, 4), "only three are left")
	require.Equal(t, []int64{5}, kept)
}
