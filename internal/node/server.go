package node

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// maxQueuedAcquires bounds the queue of a server that is slower than the majority. The other
// kinds are bounded by the number of locks, or by a short deadline.
const maxQueuedAcquires = 1 << 16

// server is the client's side of one Redis server: a queue, the lanes that empty it,
// and its health.
type server struct {
	node      *Node
	roundTrip atomic.Int64
	refuses   atomic.Bool // refusal is set, for readers without the mutex

	mu      sync.Mutex
	queue   queue
	given   uint64 // requests so far
	lanes   []*lane
	busy    int       // lanes that have a batch in flight
	idle    sync.Cond // the others wait on it
	health  health
	refusal *Answer // to every request, unless the server is connecting or up

	owed         []entry // releases that failed
	debtsChecked time.Time
	retry        *time.Timer // calls onRetry
	retrying     bool        // retry is set
	doublings    int         // of its pause
}

func newServer(n *Node) *server {
	s := &server{node: n}
	s.idle.L = &s.mu
	s.retry = time.AfterFunc(time.Hour, s.onRetry)
	s.retry.Stop()
	return s
}

func (s *server) send(r *Request) {
	if r.Kind.stores() {
		r.Trail.storing.Add(s.node.index)
	}
	s.mu.Lock()
	s.given++
	e := entry{Request: r, number: s.given}
	refusal := s.refusal
	switch {
	case refusal != nil:
		s.owe(e)
	case r.Kind == Acquire && s.queue.acquires >= maxQueuedAcquires:
		refusal = queueFull
	default:
		s.queue.push(e, s.room() == 1)
		s.wake()
	}
	s.mu.Unlock()
	if refusal != nil {
		s.tell(e, refusal)
	}
}

// onRetry probes a server that is not up, or sends one that is the releases that it is owed.
func (s *server) onRetry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retrying = false
	if s.health.failing() {
		s.dropExpiredDebts()
		s.become(probing, nil)
	} else {
		s.resendOwed()
	}
	s.wake()
}

// failAndUnlock takes the server out of use, and answers a batch and all that is queued
// with err. It needs s.mu, and gives it up.
func (s *server) failAndUnlock(next health, err error, batch []entry) {
	s.become(next, err)
	failed, refusal := s.queue.drain(slices.Clone(batch)), s.refusal
	for _, e := range failed {
		s.owe(e)
	}
	s.mu.Unlock()
	for _, e := range failed {
		s.tell(e, refusal)
	}
}

// tell must be called without s.mu.
func (s *server) tell(e entry, answer *Answer) {
	if e.Kind.stores() {
		e.Trail.storing.Remove(s.node.index)
	}
	if !e.told {
		e.Listener.Hear(s.node.index, answer)
	}
}

// flushed reports whether the server has nothing more that it could be sent now.
func (s *server) flushed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	silent := slices.ContainsFunc(s.lanes, func(l *lane) bool { return l.state == abandoned })
	if s.health.failing() && (silent || len(s.owed) == 0) {
		return true
	}
	return !s.health.needsProbe() && s.busy == 0 && !s.queue.ready()
}

// close answers whatever is outstanding, and lets the lanes end.
func (s *server) close() {
	s.mu.Lock()
	var inFlight []entry
	for _, l := range s.lanes {
		inFlight = append(inFlight, l.abandon()...)
	}
	s.failAndUnlock(closed, errClosed, inFlight)
}
