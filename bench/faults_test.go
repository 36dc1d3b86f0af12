package bench

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// BenchmarkLineFaults makes the nodes' lines differ. Its length is fixed by its schedule.
// Overlaps are only reported for redsync, which has no rule for nodes that restart empty.
func BenchmarkLineFaults(b *testing.B) {
	if !lastRound {
		b.Skip("runs in the last round only")
	}
	const ttl = 800 * time.Millisecond
	c := contest{
		clients: 8,
		inside:  func(r *rand.Rand) time.Duration { return upTo(r, 20*time.Millisecond) },
		outside: time.Millisecond,
		warmUp:  warmUp,
	}
	for _, w := range []waiter{
		{ourWaiter.name, nodeCount, redlockLocker(redlock.WithTTL(ttl))},
		{"redsync", nodeCount, redsyncLocker(neverGiveUp, redsync.WithExpiry(ttl))},
		{"redsync-failfast", nodeCount, redsyncLocker(neverGiveUp, redsync.WithExpiry(ttl), redsync.WithFailFast(true))},
	} {
		b.Run(w.name, func(b *testing.B) {
			nodes := ownServers(b)

			s := c.run(b, w.open, nodes.addrs(), func() { nodes.disturb(b) })

			if w.name == ourWaiter.name {
				require.Zero(b, s.overlaps.Load(), "two clients held the lock at once")
			}
			s.report(b)
		})
	}
}

// disturb freezes one node for 0.9 to 1.1 s in each period, and meanwhile restarts another.
// The seed is fixed, so every contender meets the same faults at the same times.
func (s servers) disturb(tb testing.TB) {
	const (
		periods     = 4
		period      = 3 * time.Second
		leastFreeze = 900 * time.Millisecond
	)
	random := rand.New(rand.NewPCG(2, 0))
	start := time.Now()
	for range periods {
		at := func(d time.Duration) { time.Sleep(time.Until(start.Add(d))) }
		order := random.Perm(len(s))
		frozen, restarted := s[order[0]], s[order[1]]

		require.NoError(tb, frozen.Freeze())
		at(upTo(random, leastFreeze))
		require.NoError(tb, restarted.Restart())
		at(leastFreeze + upTo(random, 200*time.Millisecond))
		require.NoError(tb, frozen.Thaw())
		at(period)
		start = start.Add(period)
	}
}

func upTo(r *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(r.Int64N(int64(limit)))
}
