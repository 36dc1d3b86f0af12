package bench

import (
	"context"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// Benchmark10000Waited has one client wait for 10,000 names that another holds for an hour.
func Benchmark10000Waited(b *testing.B) { measureWaiting(b, time.Hour) }

// Benchmark10000WaitedRenewed is the same with the default TTL, so the holder renews meanwhile.
func Benchmark10000WaitedRenewed(b *testing.B) { measureWaiting(b, 10*time.Second) }

// measureWaiting compares the nodes' load, and the time of a Lock of a free name, before and
// while the client waits. The holder is there throughout, so its renewals cancel out.
func measureWaiting(b *testing.B, ttl time.Duration) {
	if !lastRound {
		b.Skip("runs in the last round only")
	}
	b.Run("redlock", func(b *testing.B) {
		const (
			count = 10_000
			// window is a whole number of the holder's periods of renewal.
			window = 10 * time.Second
			// settle is for all to join their lines, which is work of another kind than waiting.
			settle = 10 * time.Second
		)
		addrs := sharedServers(b).addrs()
		observers := dial(addrs)
		defer hangUp(b, observers)
		holder, client := newRedlock(b, addrs), newRedlock(b, addrs)
		ctx, cancel := context.WithTimeout(b.Context(), 2*time.Minute)
		defer cancel()

		var tally load
		names, locks := make([]string, count), make([]*redlock.Lock, count)
		inParallel(count, func(i int) {
			var err error
			names[i] = freshName()
			locks[i], err = holder.Lock(ctx, names[i], redlock.WithTTL(ttl))
			tally.record(1, 0, err)
		})
		require.NoError(b, tally.firstErr)
		usualLoad := commandsPerSecond(b, observers, window)
		usual := timeFreeLocks(b, client)

		var waiting sync.WaitGroup
		for _, name := range names {
			waiting.Go(func() {
				lock, err := client.Lock(ctx, name)
				if err == nil {
					err = lock.Unlock(ctx)
				}
				tally.record(1, 0, err)
			})
		}
		time.Sleep(settle)
		waitingLoad := commandsPerSecond(b, observers, window)
		beside := timeFreeLocks(b, client)

		freed := time.Now()
		inParallel(count, func(i int) { tally.record(1, 0, locks[i].Unlock(ctx)) }) // fails if it was lost
		waiting.Wait()

		b.ReportMetric(time.Since(freed).Seconds()*1000, "all-served-ms")
		tally.reportFailures(b)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(waitingLoad-usualLoad, "waiting-commands/s")
		b.ReportMetric(usualLoad, "holder-commands/s")
		b.ReportMetric(percentile(usual, 50).Seconds()*1e6, "usual-lock-µs")
		b.ReportMetric(percentile(beside, 50).Seconds()*1e6, "free-lock-µs")
		b.ReportMetric(float64(percentile(beside, 50))/float64(percentile(usual, 50)), "free/usual-median")
		b.ReportMetric(float64(mean(beside))/float64(mean(usual)), "free/usual-mean")
		b.ReportMetric(float64(percentile(beside, 99))/float64(percentile(usual, 99)), "free/usual-p99")
	})
}

func commandsPerSecond(tb testing.TB, nodes []redis.UniversalClient, window time.Duration) float64 {
	start, before := time.Now(), meanCommands(tb, nodes)
	time.Sleep(window)
	return (meanCommands(tb, nodes) - before) / time.Since(start).Seconds()
}

// timeFreeLocks returns how long each Lock took one caller, over one period of the holder's renewals.
func timeFreeLocks(tb testing.TB, client *redlock.Client) (took []time.Duration) {
	for start := time.Now(); time.Since(start) < 10*time.Second/3; {
		name, asked := freshName(), time.Now()
		lock, err := client.Lock(tb.Context(), name)
		took = append(took, time.Since(asked))
		require.NoError(tb, err)
		require.NoError(tb, lock.Unlock(tb.Context()))
	}
	return took
}

func mean(samples []time.Duration) (sum time.Duration) {
	for _, sample := range samples {
		sum += sample
	}
	return sum / time.Duration(len(samples))
}

// BenchmarkWaitingClientOpen weighs clients on three nodes that each wait for one name.
func BenchmarkWaitingClientOpen(b *testing.B) {
	weighWaitingClients(b, func(tb testing.TB, addrs []string) *redlock.Client {
		client, err := redlock.Open(addrs)
		require.NoError(tb, err)
		tb.Cleanup(func() { require.NoError(tb, client.Close()) })
		return client
	})
}

// BenchmarkWaitingClientNew is the same over go-redis clients with default options, which count too.
func BenchmarkWaitingClientNew(b *testing.B) {
	weighWaitingClients(b, func(tb testing.TB, addrs []string) *redlock.Client { return newRedlock(tb, addrs) })
}

func weighWaitingClients(b *testing.B, connect func(testing.TB, []string) *redlock.Client) {
	if !lastRound {
		b.Skip("runs in the last round only")
	}
	b.Run("redlock", func(b *testing.B) {
		const clients = 200
		addrs, name := sharedServers(b)[:3].addrs(), freshName()
		holder := connect(b, addrs)
		_, err := holder.Lock(b.Context(), name)
		require.NoError(b, err)

		var waiting sync.WaitGroup
		defer waiting.Wait()
		ctx, cancel := context.WithCancel(b.Context())
		defer cancel()
		emptyHeap := liveHeap()
		for range clients {
			client := connect(b, addrs)
			waiting.Go(func() { _, _ = client.Lock(ctx, name) }) // one that fails is missed in the line
		}
		time.Sleep(5 * time.Second) // until each has given its connections back to the pool once
		heap := liveHeap()

		status, err := holder.Inspect(b.Context(), name)
		require.NoError(b, err)
		require.Equal(b, clients, status.Waiting)
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(heap-emptyHeap)/clients/1000, "heap-KB/client")
	})
}
