package transport

import (
	"context"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/cluster"
)

// seekOldPrimary asks a promoted server's replicas who they are, as one of them may prove that the
// failover lost nothing. It returns a channel that is closed when they have answered, or nil if
// they were asked a moment ago.
func (e *endpoint) seekOldPrimary(h *history, promoted *Info, origin string) <-chan struct{} {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Since(h.sought) < e.askAgainAfter() {
		return nil
	}
	h.sought = time.Now()
	done := make(chan struct{})
	go func() {
		defer close(done)
		ctx, cancel := context.WithTimeout(e.ctx, 2*e.Timeout)
		defer cancel()
		var questions sync.WaitGroup
		for _, addr := range promoted.followers {
			questions.Go(func() {
				if follower, err := e.readAfresh(ctx, cluster.Reachable(addr, origin), 2); err == nil && follower.Replica {
					h.inherit(e.rules(promoted), promoted, follower)
				}
			})
		}
		questions.Wait()
	}()
	return done
}
