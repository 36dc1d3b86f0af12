package node

import (
	"runtime"
	"time"
)

const (
	// gatherAfter is the least number of answers after which a lane yields.
	gatherAfter = 3
	// A yield that takes longer than slowYield is not repeated for skipYieldFor.
	slowYield    = 5 * time.Millisecond
	skipYieldFor = time.Second
)

// gatherer makes batches larger, which saves system calls on both sides. The callers that a
// lane has just answered are about to send again, so it lets them run before it takes the next.
type gatherer struct{ lastSlow time.Time }

// gather does not yield in a process whose processors are busy with other work, as that would
// hold up renewals.
func (g *gatherer) gather(answered int) {
	if answered < gatherAfter || time.Since(g.lastSlow) < skipYieldFor {
		return
	}
	start := time.Now()
	runtime.Gosched()
	if time.Since(start) > slowYield {
		g.lastSlow = time.Now()
	}
}
