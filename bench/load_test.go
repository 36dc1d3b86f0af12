package bench

import (
	"flag"
	"runtime"
	"runtime/metrics"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A workload is what every contender is asked to do.
type workload struct {
	callers   int
	name      func() string // of the next lock; a constant one makes the callers contend
	keepWaits bool          // off where the samples would count as allocations or heap
}

var namesUsed atomic.Uint64

// freshName never repeats. Fail-fast redsync returns while requests are still on their way,
// and with a name used twice it would collide with them. It costs every contender one allocation.
func freshName() string {
	var buf [32]byte
	return string(strconv.AppendUint(append(buf[:0], "bench:"...), namesUsed.Add(1), 10))
}

// A load is a workload in progress, and its tally.
type load struct {
	workload
	done atomic.Int64

	mu       sync.Mutex
	waits    []time.Duration
	failed   int
	firstErr error
}

// repeat runs op over and over on each of n goroutines, until tb ends.
func (l *load) repeat(tb testing.TB, n int, op func()) {
	var (
		stop    atomic.Bool
		running sync.WaitGroup
	)
	for range n {
		running.Go(func() {
			for !stop.Load() {
				op()
			}
		})
	}
	tb.Cleanup(func() {
		stop.Store(true)
		running.Wait()
	})
}

// record counts ops operations that waited so long for their locks. Failures are never work.
func (l *load) record(ops int, wait time.Duration, err error) {
	if err != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.failed += ops
		if l.firstErr == nil {
			l.firstErr = err
		}
		return
	}
	l.done.Add(int64(ops))
	if l.keepWaits {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waits = append(l.waits, wait)
	}
}

// reportFailures covers the whole run, warm-up included.
func (l *load) reportFailures(b *testing.B) {
	l.mu.Lock()
	defer l.mu.Unlock()
	b.ReportMetric(float64(l.failed), "failed")
	if l.firstErr != nil {
		b.Logf("first failure: %v", l.firstErr)
	}
}

// addFailures makes another load's failures so far count as this one's.
func (l *load) addFailures(other *load) {
	other.mu.Lock()
	defer other.mu.Unlock()
	if other.firstErr != nil {
		l.record(other.failed, 0, other.firstErr)
	}
}

func (l *load) takeWaits() []time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	waits := l.waits
	l.waits = nil
	return waits
}

// A window is what a load did in one stretch of time. Allocations are the whole process's.
type window struct {
	elapsed       time.Duration
	ops           int64
	allocs, bytes uint64
	waits         []time.Duration
}

func (l *load) watch(d time.Duration) window {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	l.takeWaits()
	start, doneBefore := time.Now(), l.done.Load()
	time.Sleep(d)
	ops, elapsed := l.done.Load()-doneBefore, time.Since(start)
	runtime.ReadMemStats(&after)
	return window{elapsed, ops, after.Mallocs - before.Mallocs, after.TotalAlloc - before.TotalAlloc, l.takeWaits()}
}

func (w window) plus(v window) window {
	return window{w.elapsed + v.elapsed, w.ops + v.ops, w.allocs + v.allocs, w.bytes + v.bytes, slices.Concat(w.waits, v.waits)}
}

// report replaces the testing package's figures, which take the whole run for one operation.
func (w window) report(b *testing.B) {
	perOp := func(total float64) float64 {
		if w.ops == 0 {
			return 0
		}
		return total / float64(w.ops)
	}
	b.ReportAllocs()
	b.ReportMetric(float64(w.ops)/w.elapsed.Seconds(), "ops/s")
	b.ReportMetric(perOp(float64(w.elapsed)), "ns/op")
	b.ReportMetric(perOp(float64(w.allocs)), "allocs/op")
	b.ReportMetric(perOp(float64(w.bytes)), "B/op")
	if len(w.waits) > 0 {
		b.ReportMetric(percentile(w.waits, 50).Seconds()*1000, "median-wait-ms")
		b.ReportMetric(percentile(w.waits, 99).Seconds()*1000, "p99-wait-ms")
	}
}

// reportHolds is report for operations that spend their time holding or waiting.
func (w window) reportHolds(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(w.ops)/w.elapsed.Seconds(), "holds/s")
	if len(w.waits) > 0 {
		b.ReportMetric(percentile(w.waits, 99).Seconds()*1000, "p99-wait-ms")
	}
}

func benchtime(b *testing.B) time.Duration {
	d, err := time.ParseDuration(flag.Lookup("test.benchtime").Value.String())
	require.NoError(b, err, "these benchmarks need -benchtime as a duration, such as 2s")
	return d
}

func percentile[T ~int | ~int64](samples []T, p int) T {
	return slices.Sorted(slices.Values(samples))[(len(samples)-1)*p/100]
}

// liveHeap collects garbage and returns the bytes that survive.
func liveHeap() int64 {
	runtime.GC()
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return int64(live[0].Value.Uint64())
}
