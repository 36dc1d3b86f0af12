package history

import (
	"context"
	"time"
)

const (
	pulse = 50 * time.Millisecond
	// shortestStall is well above what timers are late by on an idle machine.
	shortestStall = 20 * time.Millisecond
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
			report(Span{last + pulse, now})
		}
		last = now
	}
}
