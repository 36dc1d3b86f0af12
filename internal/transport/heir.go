package transport

import (
	"context"
	"net"
	"strconv"
	"strings"
	"sync"
	"time"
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
		ctx, cancel := context.WithTimeout(e.shards.ctx, 2*e.Timeout)
		defer cancel()
		var questions sync.WaitGroup
		for _, addr := range promoted.followers {
			questions.Go(func() {
				if follower, err := e.readAfresh(ctx, e.shards.newClient(reachable(addr, origin)), 2); err == nil && follower.Replica {
					h.inherit(e.rules(promoted), promoted, follower)
				}
			})
		}
		questions.Wait()
	}()
	return done
}

// followersOf returns the addresses of the replicas that INFO lists as online.
func followersOf(text string, replicas int) (addrs []string) {
	for i := range replicas {
		fields := make(map[string]string)
		for field := range strings.SplitSeq(infoField(text, "slave"+strconv.Itoa(i)), ",") {
			name, value, _ := strings.Cut(field, "=")
			fields[name] = value
		}
		if fields["state"] == "online" {
			addrs = append(addrs, net.JoinHostPort(fields["ip"], fields["port"]))
		}
	}
	return addrs
}
