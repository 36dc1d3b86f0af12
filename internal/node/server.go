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

// needlessPoll is for how long an answer is as good as a poll.
const needlessPoll = 500 * time.Millisecond

// Server is the client's side of one shard's primary, whichever machine that is: a queue,
// the lanes that empty it, its health, and the process that last answered.
type Server struct {
	node    *Node
	shard   int
	process atomic.Pointer[Process]
	link    linkMeter
	refuses atomic.Bool // refusal is set, for readers without the mutex

	mu        sync.Mutex
	queue     queue
	received  uint64 // requests so far
	lanes     []*lane
	busy      int       // lanes that have a batch in flight
	abandoned int       // the busy lanes whose batch has been given up
	idle      sync.Cond // the lanes that are not busy wait on it
	// laneLimit, unless it is zero, is the lanes that there were when one more got no connection.
	laneLimit     int
	laneLimitEnds time.Time

	health  health
	refusal *Answer   // to every request, unless the server is connecting or up
	heard   time.Time // when a batch that was no poll last landed
	pollDue bool      // an empty batch is to ask who answers

	owed        []entry // releases that failed
	owedChecked time.Time
	retry       *time.Timer // calls onRetry
	retrying    bool        // retry is set
	doublings   int         // of its pause

	replicaWait replicaWait
}

func newServer(n *Node, shard int) *Server {
	s := &Server{node: n, shard: shard}
	s.idle.L = &s.mu
	s.retry = time.AfterFunc(time.Hour, s.onRetry)
	s.retry.Stop()
	return s
}

// Up reports whether the server takes requests.
func (s *Server) Up() bool { return !s.refuses.Load() }

// Process returns the last process that was met, or nil.
func (s *Server) Process() *Process { return s.process.Load() }

// RoundTrip returns the time that the link takes without load, or zero if that is unknown.
func (s *Server) RoundTrip() time.Duration { return time.Duration(s.link.roundTrip.Load()) }

// poll leaves out a server that is being heard from anyway, as a renewal might have to wait behind it.
func (s *Server) poll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pollDue = s.refusal == nil && s.busy == 0 && s.node.set.Now().Sub(s.heard) >= needlessPoll // one that is down is probed
	s.wake()
}

func (s *Server) send(e entry) {
	s.mu.Lock()
	s.received++
	e.number = s.received
	refusal := s.refusal
	switch {
	case refusal != nil:
		s.owe(e)
	case e.Kind == Acquire && s.queue.acquires >= maxQueuedAcquires:
		refusal = queueFull
	default:
		s.queue.push(e, s.room() == 1)
		s.wake()
	}
	s.mu.Unlock()
	if refusal != nil {
		s.notify(e, refusal)
	}
}

// onRetry probes a server that is not up, or sends one that is the releases that it is owed.
func (s *Server) onRetry() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.retrying = false
	if s.health.failing() {
		s.dropExpiredReleases()
		s.become(probing, nil)
	} else {
		s.resendOwed()
	}
	s.wake()
}

// failAndUnlock takes the server out of use, and answers a batch and all that is queued
// with err. It needs s.mu, and gives it up.
func (s *Server) failAndUnlock(next health, err error, batch []entry) {
	s.become(next, err)
	failed, refusal := s.queue.drain(slices.Clone(batch)), s.refusal
	for _, e := range failed {
		s.owe(e)
	}
	s.mu.Unlock()
	for _, e := range failed {
		s.notify(e, refusal)
	}
}

// notify gives an entry its answer, unless it has had one. It must be called without s.mu.
func (s *Server) notify(e entry, answer *Answer) {
	if !e.notified {
		e.Listener.Hear(s.node.index, answer)
	}
	if e.Kind.stores() {
		e.Trail.storing.Remove(s.node.index)
	}
}

// flushed reports whether the server has nothing more that it could be sent now.
func (s *Server) flushed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	silent := slices.ContainsFunc(s.lanes, func(l *lane) bool { return l.state == abandoned })
	if s.health.failing() && (silent || len(s.owed) == 0) {
		return true
	}
	return !s.probeIsDue() && s.busy == 0 && !s.queue.ready()
}

// close answers whatever is outstanding, and lets the lanes end.
func (s *Server) close() {
	s.mu.Lock()
	var inFlight []entry
	for _, l := range s.lanes {
		inFlight = append(inFlight, l.abandon()...)
	}
	s.failAndUnlock(closed, errClosed, inFlight)
}
