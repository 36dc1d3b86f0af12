package bench

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// Benchmark100000Held keeps many locks alive at once. It has no rival, as redsync does not renew.
func Benchmark100000Held(b *testing.B) {
	if !lastRound {
		b.Skip("runs in the last round only")
	}
	b.Run("redlock", func(b *testing.B) {
		const (
			count = 100_000
			ttl   = 10 * time.Second
		)
		addrs := sharedServers(b).addrs()
		client := newRedlock(b, addrs)
		names, locks := make([]string, count), make([]*redlock.Lock, count)
		var tally load

		// The names, the client's connections and its buffers all count toward the locks' heap.
		emptyHeap := liveHeap()
		inParallel(count, func(i int) {
			names[i] = freshName()
			lock, err := client.Lock(context.Background(), names[i], redlock.WithTTL(ttl))
			tally.record(1, 0, err)
			if err == nil && lock.Context().Err() == nil {
				locks[i] = lock
			}
		})
		heaps, goroutines := sampleFor(3 * ttl)
		for _, lock := range locks {
			if lock != nil {
				lock.Context().Done() // makes the channel, as a select on it would
			}
		}
		watched := liveHeap()

		lost := 0
		for i, copies := range countCopies(b, addrs, names) {
			if locks[i] == nil || locks[i].Context().Err() != nil || copies < majority {
				lost++
			}
		}
		inParallel(count, func(i int) {
			if locks[i] != nil {
				tally.record(1, 0, locks[i].Unlock(context.Background()))
			}
		})

		tally.reportFailures(b)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(lost), "lost")
		b.ReportMetric(float64(percentile(heaps, 50)-emptyHeap)/count, "heap-B/lock")
		b.ReportMetric(float64(slices.Max(heaps)-emptyHeap)/count, "peak-heap-B/lock")
		b.ReportMetric(float64(watched-emptyHeap)/count, "watched-heap-B/lock")
		b.ReportMetric(float64(percentile(goroutines, 50)), "goroutines")
		b.ReportMetric(float64(slices.Max(goroutines)), "peak-goroutines")
	})
}

// inParallel calls fn for each index below n, from 256 callers.
func inParallel(n int, fn func(i int)) {
	const callers = 256
	var running sync.WaitGroup
	for first := range callers {
		running.Go(func() {
			for i := first; i < n; i += callers {
				fn(i)
			}
		})
	}
	running.Wait()
}

// sampleFor reads the goroutine count often, to catch bursts, and the live heap seldom, as that
// takes a collection. The heap's period is out of step with renewals, so it sees all their phases.
func sampleFor(d time.Duration) (heaps []int64, goroutines []int) {
	var sampling sync.WaitGroup
	end := time.Now().Add(d)
	sampling.Go(func() {
		for ; time.Now().Before(end); time.Sleep(min(1900*time.Millisecond, time.Until(end))) {
			heaps = append(heaps, liveHeap())
		}
	})
	for ; time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
		goroutines = append(goroutines, runtime.NumGoroutine())
	}
	sampling.Wait()
	return heaps, goroutines
}

// countCopies asks the servers themselves how many of them hold each name.
func countCopies(tb testing.TB, addrs, names []string) []int {
	clients := dial(addrs)
	defer hangUp(tb, clients)
	copies := make([]int, len(names))
	for _, client := range clients {
		i := 0
		for chunk := range slices.Chunk(names, 1000) {
			values, err := client.MGet(tb.Context(), chunk...).Result()
			require.NoError(tb, err)
			for _, value := range values {
				if value != nil {
					copies[i]++
				}
				i++
			}
		}
	}
	return copies
}
