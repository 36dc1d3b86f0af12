package node

import (
	"context"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
)

var errNoKeys = errors.New("this shard no longer has any keys")

// Check asks the server afresh who it is, whether or not it counts as down, and
// returns the time that an answer takes.
func (s *Server) Check(ctx context.Context) (*Process, time.Duration, error) {
	set := s.node.set
	if set.Closed() {
		return nil, 0, errClosed
	}
	var (
		info *transport.Info
		took time.Duration
		err  error
	)
	done := make(chan struct{})
	go func() { // a read cannot be interrupted, so it is left to the connection's time-out
		defer close(done)
		conn := s.node.Connect(s.shard, nil)
		defer conn.Close()
		for i := 0; i < 2 && err == nil; i++ { // the first may include a dial and a handshake
			start := time.Now()
			info, err = conn.Exchange(set.ctx, nil, nil)
			took = time.Since(start)
		}
	}()

	limit := newDeadline(2 * set.Timeout)
	for wait := limit.timeout; wait > 0; wait = limit.extend() {
		select {
		case <-done:
			if err != nil && !errors.Is(err, transport.ErrReplica) { // the Info says so
				return nil, 0, err
			}
			if info == nil {
				return nil, 0, errNoKeys
			}
			s.setProcess(info)
			return info, took, nil
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-time.After(wait):
		}
	}
	return nil, 0, limit.missed()
}
