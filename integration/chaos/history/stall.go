package history

import (
	"context"
	"time"
)

const (
	pulse = 50 * time.Millisecond
	// shortestStall is such that a few in a row use up the time that a renewal has.
	shortestStall = 150 * time.Millisecond
)

// WatchForStalls calls probe again and again until ctx ends. It reports each time that it is
// late for that, because this process did not get to run or the probe was slow.
func (c Clock) WatchForStalls(ctx context.Context, probe func(), report func(Span)) {
	for last := c.Now(); ; {
		select {
		case <-time.After(pulse):
		case <-ctx.Done():
			return
		}
		probe()
		now := c.Now()
		if now-last > pulse+shortestStall {
			report(Span{last, now})
		}
		last = now
	}
}
