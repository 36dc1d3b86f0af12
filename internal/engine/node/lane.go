package node

import (
	"fmt"
	"slices"
	"time"
)

// On a near link the cost is system calls, and one lane makes the largest
// batches. On a far link it is waiting, and each further lane cuts that.
const (
	nearLink      = time.Millisecond
	lanesPerMilli = 2
	maxLanes      = 10
)

// lane is a goroutine that sends one batch at a time. Node.close ends it at the latest.
type lane struct {
	node    *Node
	link    link
	answers []Answer
	stall   *time.Timer

	// Guarded by node.mu.
	batch     []entry
	sent      time.Time
	inFlight  bool
	abandoned bool // the batch took too long, and has been answered
}

// wake gets a lane going, if there is work and room. It needs n.mu.
func (n *Node) wake() {
	if !n.ready() {
		return
	}
	if n.busy < len(n.lanes) {
		n.work.Signal()
		return
	}
	l := &lane{node: n, link: n.newLink()}
	l.stall = time.AfterFunc(time.Hour, l.onStall)
	n.lanes = append(n.lanes, l)
	n.set.running.Go(l.run)
}

// ready reports whether a further batch may leave. It needs n.mu.
func (n *Node) ready() bool {
	room := 1
	if roundTrip := n.RoundTrip(); roundTrip > nearLink {
		room = min(maxLanes, int(lanesPerMilli*roundTrip/time.Millisecond))
	}
	return !n.closed && n.busy < room && (n.probe || len(n.queue.entries) > 0)
}

func (l *lane) run() {
	defer l.link.close()
	defer l.stall.Stop()
	for l.next() {
		l.answers = slices.Grow(l.answers[:0], len(l.batch))[:len(l.batch)]
		l.finish(l.link.exchange(l.node.set.ctx, l.batch, l.answers))
	}
}

// next waits for a batch, and returns false once the node is closed or can spare the lane.
func (l *lane) next() bool {
	n := l.node
	n.mu.Lock()
	defer n.mu.Unlock()
	for !n.closed {
		if !n.ready() {
			// A busy start makes a near link look far. The margin keeps lanes from coming and going.
			if len(n.lanes) > 1 && n.RoundTrip() < nearLink/2 {
				n.lanes = slices.DeleteFunc(n.lanes, func(other *lane) bool { return other == l })
				return false
			}
			n.work.Wait()
			continue
		}
		clear(l.batch)
		l.batch = n.queue.take(l.batch[:0], n.batchesInFlight())
		if len(l.batch) == 0 && !n.probe {
			n.work.Wait() // all are behind a batch in flight, whose lane will take them
			continue
		}
		if l.dropNeedless(); len(l.batch) > 0 || n.probe {
			n.probe = false
			n.busy++
			l.sent, l.inFlight, l.abandoned = time.Now(), true, false
			l.stall.Reset(n.set.timeout)
			n.wake()
			return true
		}
	}
	return false
}

// batchesInFlight needs n.mu.
func (n *Node) batchesInFlight() (batches [][]entry) {
	for _, l := range n.lanes {
		if l.inFlight {
			batches = append(batches, l.batch)
		}
	}
	return batches
}

// dropNeedless answers the entries that are not worth sending. It needs node.mu.
func (l *lane) dropNeedless() {
	now := l.node.set.now()
	kept := l.batch[:0]
	for _, e := range l.batch {
		if answer, send := l.node.admit(&e, now); send {
			kept = append(kept, e)
		} else {
			l.node.answer(e, answer)
		}
	}
	clear(l.batch[len(kept):])
	l.batch = kept
}

// finish delivers what the exchange brought.
func (l *lane) finish(err error) {
	n := l.node
	if err == nil {
		n.set.learn(n, l.link.server)
		if l.link.lender != nil && l.link.server.Replica {
			err = errReplica
		}
	}
	if n.set.exchanged != nil && !n.set.Closed() {
		took := time.Since(l.sent)
		defer n.set.exchanged(n.name, took, err) // after the answers
	}
	n.mu.Lock()
	batch := l.abandon()
	l.inFlight = false
	n.busy--
	if err != nil {
		failed := n.markDown(err, batch)
		n.mu.Unlock()
		n.fail(failed, err)
		return
	}
	n.markUp()
	n.observe(time.Since(l.sent))
	for i, e := range batch {
		n.settle(e, &l.answers[i])
	}
	n.mu.Unlock()
	for i, e := range batch {
		n.answer(e, l.answers[i])
	}
}

// abandon returns the batch in flight, once: whoever gets it must answer it. It
// needs node.mu.
func (l *lane) abandon() []entry {
	if !l.inFlight || l.abandoned {
		return nil
	}
	l.abandoned = true
	return l.batch
}

// onStall gives up on a batch that has had the node time-out. The connection
// stays open, so that releases can still follow what the node has not yet read.
func (l *lane) onStall() {
	n := l.node
	n.mu.Lock()
	if !l.inFlight || l.abandoned || time.Since(l.sent) < n.set.timeout {
		n.mu.Unlock()
		return
	}
	err := fmt.Errorf("no answer within %v", n.set.timeout)
	failed := n.markDown(err, l.abandon())
	n.mu.Unlock()
	n.fail(failed, err)
	if n.set.exchanged != nil {
		n.set.exchanged(n.name, n.set.timeout, err)
	}
}

// observe follows the link's round trip: down at once, and up only slowly, as a
// slow batch is more often a sign of load than of a longer way. It needs n.mu.
func (n *Node) observe(took time.Duration) {
	if known := n.RoundTrip(); known != 0 && took > known {
		took = known + min(took-known, known)/64
	}
	n.roundTrip.Store(int64(took))
}
