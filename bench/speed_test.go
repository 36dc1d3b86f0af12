package bench

import (
	"runtime"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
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

func compare(b *testing.B, connect func(testing.TB, servers) network, w workload) {
	eachContender(b, func(b *testing.B, c contender) {
		nodes := sharedServers(b)
		measure(b, c, nodes, connect(b, nodes), w)
	})
}

// measure reports on a contender in its steady state, and on what that costs the servers together.
func measure(b *testing.B, c contender, nodes servers, links network, w workload) {
	observers := dial(nodes.addrs())
	defer hangUp(b, observers)
	d, l := benchtime(b), &load{workload: w}
	c.start(b, links, l)
	time.Sleep(warmUp)

	spent, done := cpuSeconds(b, observers), l.done.Load()
	window := l.watch(d)
	spent, done = cpuSeconds(b, observers)-spent, l.done.Load()-done

	window.report(b)
	b.ReportMetric(spent*1e6/float64(max(1, done)), "server-us/op")
	l.reportFailures(b)
}

// cpuSeconds is the processor time that the servers have used so far, the kernel's included.
func cpuSeconds(tb testing.TB, nodes []redis.UniversalClient) float64 {
	return sumOfInfo(tb, nodes, "CPU", "used_cpu_user", "used_cpu_sys")
}

func eachContender(b *testing.B, run func(*testing.B, contender)) {
	for _, c := range contenders {
		b.Run(c.name, func(b *testing.B) { run(b, c) })
	}
}
