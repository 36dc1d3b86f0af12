package bench

import (
	"runtime"
	"testing"
	"time"
)

// warmUp covers dialling, handshakes and script loading, also over the slowest link.
const warmUp = 500 * time.Millisecond

func Benchmark1Caller(b *testing.B) {
	compare(b, loopback, workload{callers: 1, name: freshName})
}

func Benchmark256Callers(b *testing.B) {
	compare(b, loopback, workload{callers: 256, name: freshName})
}

func Benchmark64Callers(b *testing.B) {
	compare(b, loopback, workload{callers: 64, name: freshName})
}

// Benchmark64CallersFrozen freezes two nodes under load and watches two windows from that
// moment on. Queues may fill in the first; memory is flat if it does not grow in the second.
func Benchmark64CallersFrozen(b *testing.B) {
	eachContender(b, func(b *testing.B, c contender) {
		d, nodes := benchtime(b), sharedServers(b)
		live, frozen := nodes[:majority], nodes[majority:]
		l := &load{workload: workload{callers: 64, name: freshName}}
		c.start(b, network{prompt: live.addrs(), frozen: frozen.addrs()}, l)
		time.Sleep(warmUp)

		healthyHeap := liveHeap()
		frozen.freeze(b)
		first := l.watch(d)
		midHeap := liveHeap()
		second := l.watch(d)
		endHeap := liveHeap()

		first.plus(second).report(b)
		l.reportFailures(b)
		b.ReportMetric(float64(endHeap-healthyHeap)/1024, "heap-growth-KiB")
		b.ReportMetric(float64(endHeap-midHeap)/1024, "late-heap-growth-KiB")
		b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
	})
}

func BenchmarkLinks8Callers(b *testing.B) {
	compare(b, unevenLinks, workload{callers: 8, name: freshName, keepWaits: true})
}

func BenchmarkLinks64Callers(b *testing.B) {
	compare(b, unevenLinks, workload{callers: 64, name: freshName, keepWaits: true})
}

func loopback(_ testing.TB, nodes servers) network {
	return network{prompt: nodes.addrs()}
}

func unevenLinks(tb testing.TB, nodes servers) network {
	return network{
		prompt: nodes[:majority].behind(tb, 5*time.Millisecond),
		far:    nodes[majority:].behind(tb, 40*time.Millisecond),
	}
}

// compare measures each contender in its steady state.
func compare(b *testing.B, connect func(testing.TB, servers) network, w workload) {
	eachContender(b, func(b *testing.B, c contender) {
		d, l := benchtime(b), &load{workload: w}
		c.start(b, connect(b, sharedServers(b)), l)
		time.Sleep(warmUp)
		l.watch(d).report(b)
		l.reportFailures(b)
	})
}

func eachContender(b *testing.B, run func(*testing.B, contender)) {
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) { run(b, c) })
	}
}
