// Package node turns a Redis endpoint into one voter. A Node sends requests in batches,
// keeps the order of those that can store or free one name, answers each within a bounded
// time, and says which server process the answer came from.
//
// No mutex is held while a [Listener] is called, so a listener may send.
package node

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

var (
	errClosed = errors.New("the client is closed")

	tooLate       = unknown(errors.New("not sent: it would have come too late"))
	tooEarly      = unknown(errors.New("it has yet to store the lock"))
	queueFull     = unknown(fmt.Errorf("not sent: %d acquires are queued already", maxQueuedAcquires))
	nothingToFree = &Answer{Vote: quorum.No}
)

// Node is one voter. The queue and the health belong to its server, and not to the
// node itself, as one vote need not be one machine.
type Node struct {
	transport.Endpoint
	set     *Set
	index   int
	server  *server
	process atomic.Pointer[Process]
}

// Send queues a request. It never blocks, and may answer before it returns.
func (n *Node) Send(r *Request) { n.server.send(r) }

// Up reports whether the node takes requests.
func (n *Node) Up() bool { return !n.server.refuses.Load() }

// Process returns the last process that answered, or nil.
func (n *Node) Process() *Process { return n.process.Load() }

// RoundTrip returns the time that the link takes without load, or zero if that is unknown.
func (n *Node) RoundTrip() time.Duration { return time.Duration(n.server.roundTrip.Load()) }

// Check asks the node afresh who it is, whether or not it counts as down, and
// returns the time that an answer takes.
func (n *Node) Check(ctx context.Context) (*Process, time.Duration, error) {
	if n.set.Closed() {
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
		conn := n.Connect()
		defer conn.Close()
		for i := 0; i < 2 && err == nil; i++ { // the first may include a dial and a handshake
			start := time.Now()
			if info, err = conn.Exchange(n.set.ctx, nil, nil); errors.Is(err, transport.ErrReplica) {
				err = nil // the Info says so
			}
			took = time.Since(start)
		}
	}()

	limit := newDeadline(2 * n.set.Timeout)
	for wait := limit.timeout; wait > 0; wait = limit.extend() {
		select {
		case <-done:
			if err != nil {
				return nil, 0, err
			}
			return newProcess(info, n.Process()), took, nil
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		case <-time.After(wait):
		}
	}
	return nil, 0, limit.missed()
}
