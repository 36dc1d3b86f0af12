package bench

import (
	"context"
	"testing"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

// These benchmarks have callers that can hold one name together. They run over links with a
// delay, as loopback hides a lock that admits only one caller for each round trip.
const (
	togetherName      = "together"
	togetherRoundTrip = time.Millisecond
	togetherHold      = 20 * time.Millisecond
	togetherCallers   = 80 // at most 4,000 holds a second
	busyReaders       = 40
	writeEvery        = 500 * time.Millisecond
)

func BenchmarkReaders1Client(b *testing.B) { measureTogether(b, 1, redlock.WithShared()) }

func BenchmarkPermits1Client(b *testing.B) { measureTogether(b, 1, redlock.WithPermits(100)) }

func BenchmarkReaders8Clients(b *testing.B) { measureTogether(b, 8, redlock.WithShared()) }

func BenchmarkPermits8Clients(b *testing.B) { measureTogether(b, 8, redlock.WithPermits(100)) }

// measureTogether spreads the callers over the clients. There is room for all, so none need wait.
func measureTogether(b *testing.B, clients int, kind redlock.LockOption) {
	b.Run("redlock", func(b *testing.B) {
		addrs, l := sharedServers(b).behind(b, togetherRoundTrip), &load{workload: workload{keepWaits: true}}
		for range clients {
			client := newRedlock(b, addrs)
			l.repeat(b, togetherCallers/clients, func() { holdOnce(l, client, togetherHold, kind) })
		}
		time.Sleep(warmUp)
		l.watch(benchtime(b)).reportHolds(b)
		l.reportFailures(b)
	})
}

// BenchmarkBusyReaders is the baseline for BenchmarkBusyReadersAndWriter.
func BenchmarkBusyReaders(b *testing.B) { measureBusyReaders(b, false) }

// BenchmarkBusyReadersAndWriter shows whether readers get their rate back after a write.
func BenchmarkBusyReadersAndWriter(b *testing.B) { measureBusyReaders(b, true) }

// measureBusyReaders has the readers of one client unlock at once. The writer is another client.
func measureBusyReaders(b *testing.B, withWriter bool) {
	b.Run("redlock", func(b *testing.B) {
		addrs := sharedServers(b).behind(b, togetherRoundTrip)
		client, reads, writes := newRedlock(b, addrs), &load{workload: workload{keepWaits: true}}, &load{}
		reads.repeat(b, busyReaders, func() { holdOnce(reads, client, 0, redlock.WithShared()) })
		if withWriter {
			writer, ticker := newRedlock(b, addrs), time.NewTicker(writeEvery)
			b.Cleanup(ticker.Stop)
			writes.repeat(b, 1, func() {
				holdOnce(writes, writer, togetherHold)
				<-ticker.C
			})
		}
		// A quarter of a period more, so that no write lies on an edge of the window.
		time.Sleep(warmUp + writeEvery/4)
		before := writes.done.Load()
		w := reads.watch(benchtime(b))
		w.reportHolds(b)
		if withWriter {
			// Readers that starved the writer would look fast.
			b.ReportMetric(float64(writes.done.Load()-before)/w.elapsed.Seconds(), "writes/s")
			reads.addFailures(writes)
		}
		reads.reportFailures(b)
	})
}

// holdOnce records one hold of d.
func holdOnce(l *load, client *redlock.Client, d time.Duration, opts ...redlock.LockOption) {
	asked := time.Now()
	lock, err := client.Lock(context.Background(), togetherName, opts...)
	wait := time.Since(asked)
	if err == nil {
		time.Sleep(d)
		err = lock.Unlock(context.Background())
	}
	l.record(1, wait, err)
}
