// Package node talks to Redis, and is the only package that does. A Node sends
// requests in order and in batches, answers each within a bounded time, and knows
// which server process the answer came from.
package node

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/quorum"
)

const (
	// retrySoon is the pause before a node that is down is probed, or releases that
	// failed are sent again. It is short because the restart rule's exception must
	// hear from a node that is back.
	retrySoon = 50 * time.Millisecond
	// The pause doubles this many times while the server answers with errors.
	maxDoublings = 4
	// maxOwed bounds the releases kept for a failing node. Past it, keys are left to expire.
	maxOwed = 1 << 17
)

var (
	errClosed    = errors.New("the client is closed")
	errLate      = errors.New("not sent: it would have come too late")
	errQueueFull = fmt.Errorf("not sent: %d acquires are queued already", maxQueuedAcquires)
)

// Node is one voter.
//
// It is down from the moment that a batch fails or takes longer than the node
// time-out, until one succeeds. While it is down it answers Unknown at once, so a
// silent node is waited for only once and nothing piles up behind it.
type Node struct {
	set       *Set
	index     int
	name      string
	client    redis.UniversalClient
	server    atomic.Pointer[Server] // the last that answered
	roundTrip atomic.Int64

	mu       sync.Mutex
	work     sync.Cond // idle lanes wait on it
	queue    queue
	lanes    []*lane
	busy     int // lanes that have a batch in flight
	down     error
	owed     []entry     // releases that failed
	retry    *time.Timer // probes a node that is down, and requeues what is owed
	retrying bool        // retry is set
	refusals int         // retries since the server last accepted one
	probe    bool        // a lane is to test the node
	closed   bool
}

// Name returns the node's address, without credentials.
func (n *Node) Name() string { return n.name }

// Server returns the last process that answered, or nil.
func (n *Node) Server() *Server { return n.server.Load() }

// Send queues a request. It never blocks, and may answer before it returns.
func (n *Node) Send(r *Request) {
	n.mu.Lock()
	err := n.down
	switch {
	case n.closed:
		err = errClosed
	case err != nil:
		n.owe(entry{Request: r})
	case r.Kind == Acquire && n.queue.acquires >= maxQueuedAcquires:
		err = errQueueFull
	default:
		n.queue.push(entry{Request: r})
		n.wake()
	}
	n.mu.Unlock()
	if err != nil {
		r.tell(n.index, unknown(err))
	}
}

// Up reports whether the node takes requests.
func (n *Node) Up() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.down == nil
}

// RoundTrip returns the time that the link takes without load, or zero.
func (n *Node) RoundTrip() time.Duration { return time.Duration(n.roundTrip.Load()) }

// The methods below need n.mu.

// admit marks an entry as sent, or returns the answer that makes sending needless.
func (n *Node) admit(e *entry, now time.Time) (answer Answer, send bool) {
	switch {
	case clock.Left(now, e.Deadline) <= 0, e.Kind != Release && e.Trail.ended.Load():
		return unknown(errLate), false
	case e.Kind == Release && !n.mayHave(*e):
		return Answer{Vote: quorum.No}, false
	}
	e.first = e.Trail.asked.Add(n.index)
	e.applied.Add(n.index)
	return Answer{}, true
}

// settle records what an answer says about the need for a release.
func (n *Node) settle(e entry, answer *Answer) {
	switch {
	case e.Kind == Release && answer.Vote == quorum.Unknown:
		n.owe(e)
	case e.told: // a retry was accepted, so the next need not back off
		n.refusals = 0
	case e.Kind == Release: // done
	case answer.unapplied:
		e.applied.Remove(n.index)
		if e.first {
			e.Trail.asked.Remove(n.index)
		}
	default:
		if !e.Trail.asked.Has(n.index) { // this batch has just removed it
			e.Trail.asked.Add(n.index)
		}
		if answer.Vote == quorum.No {
			e.applied.Remove(n.index)
		}
	}
}

// mayHave reports whether the node may have anything for a release to remove.
func (n *Node) mayHave(release entry) bool {
	if release.Undoes != nil {
		return release.Undoes.applied.Has(n.index)
	}
	return release.Trail.asked.Has(n.index)
}

// owe keeps an entry that failed for later, if it is a release that matters.
func (n *Node) owe(e entry) {
	if e.Kind == Release && n.mayHave(e) && len(n.owed) < maxOwed {
		e.told = true
		n.owed = append(n.owed, e)
		n.retryLater()
	}
}

func (n *Node) retryLater() {
	if n.retrying || n.closed {
		return
	}
	pause := retrySoon
	if n.down == nil || isReply(n.down) || errors.Is(n.down, errReplica) {
		pause <<= n.refusals
		n.refusals = min(n.refusals+1, maxDoublings)
	}
	n.retrying = true
	n.retry.Reset(pause)
}

// markDown stops feeding the node. It returns the entries that the caller is to
// answer with err: those of the failed batch, and all that were queued.
func (n *Node) markDown(err error, batch []entry) []entry {
	if n.down == nil && !n.closed {
		n.set.log.Warn("redlock: node is down", "node", n.name, "error", err)
	}
	n.down = err
	failed := slices.Concat(batch, n.queue.drain())
	for _, e := range failed {
		n.owe(e)
	}
	n.retryLater()
	return failed
}

func (n *Node) markUp() {
	if n.down != nil {
		n.set.log.Info("redlock: node is up", "node", n.name)
		n.down, n.probe, n.refusals = nil, false, 0
		n.requeueOwed()
	}
}

func (n *Node) requeueOwed() {
	n.queue.pushFront(n.owed)
	n.owed = nil
}

// The methods below take n.mu, or do without.

func (n *Node) onRetry() {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.retrying = false
	switch {
	case n.closed:
		return
	case n.down == nil:
		n.requeueOwed()
	default:
		// A batch that is still in flight is as good as a probe.
		n.probe = n.busy == 0
		now := n.set.now()
		n.owed = slices.DeleteFunc(n.owed, func(e entry) bool { return clock.Left(now, e.Deadline) <= 0 })
	}
	n.wake()
}

func (n *Node) fail(entries []entry, err error) {
	for _, e := range entries {
		n.answer(e, unknown(err))
	}
}

func (n *Node) answer(e entry, answer Answer) {
	if !e.told {
		e.tell(n.index, answer)
	}
}

// flushed reports whether the node has nothing more that it could send now.
func (n *Node) flushed() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	silent := slices.ContainsFunc(n.lanes, func(l *lane) bool { return l.inFlight && l.abandoned })
	if n.down != nil && (silent || len(n.owed) == 0) {
		return true
	}
	return !n.probe && n.busy == 0 && len(n.queue.entries) == 0
}

// close answers whatever is outstanding and lets the lanes end.
func (n *Node) close() {
	n.mu.Lock()
	n.closed = true
	n.retry.Stop()
	failed := n.queue.drain()
	for _, l := range n.lanes {
		failed = append(failed, l.abandon()...)
	}
	n.owed = nil
	n.work.Broadcast()
	n.mu.Unlock()
	n.fail(failed, errClosed)
}
