package node

import (
	"context"
	"fmt"
	"time"
)

// Check asks the node afresh who it is, whether or not it counts as down, and
// returns the time that an answer takes.
func (n *Node) Check(ctx context.Context) (*Server, time.Duration, error) {
	type result struct {
		server *Server
		took   time.Duration
		err    error
	}
	if n.set.Closed() {
		return nil, 0, errClosed
	}
	done := make(chan result, 1)
	go func() { // a read cannot be interrupted, so it is left to the link's time-out
		l := n.newLink()
		defer l.close()
		var r result
		// The first exchange may include a dial and a handshake.
		for i := 0; i < 2 && r.err == nil; i++ {
			start := time.Now()
			r.err = l.exchange(n.set.ctx, nil, nil)
			r.server, r.took = l.server, time.Since(start)
		}
		done <- r
	}()
	limit := 2 * n.set.timeout
	select {
	case r := <-done:
		return r.server, r.took, r.err
	case <-time.After(limit):
		return nil, 0, fmt.Errorf("no answer within %v", limit)
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
}
