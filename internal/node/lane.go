package node

import (
	"cmp"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/transport"
)

// On a near link the cost is system calls, and one lane makes the largest batches. On
// a far link the cost is waiting, and each further lane cuts that.
const (
	nearLink      = time.Millisecond
	lanesPerMilli = 2
	maxLanes      = 10
	// limitLanesFor is how long no lane is added after one has got no connection.
	limitLanesFor = 5 * time.Second
)

type laneState uint8

const (
	free      laneState = iota
	inFlight            // it has sent a batch
	abandoned           // the batch took too long and has been answered, but may still run
)

// lane is a goroutine and a connection, which send one batch at a time. It takes all
// that has queued up, and sets no timer to wait for more.
type lane struct {
	server  *Server
	conn    transport.Conn
	stall   *time.Timer // calls onStall
	process *Process    // the last that answered
	retired bool

	// Buffers for one batch.
	left     time.Time // when it did, with any time taken off for which the lane waited for others
	dropped  []dropped
	commands []transport.Command
	results  []transport.Result
	answer   Answer

	// Guarded by server.mu. Others read batch only while it is in flight, and never change it.
	state    laneState
	batch    []entry
	deadline deadline
}

// dropped is an entry that is answered without being sent.
type dropped struct {
	entry
	answer *Answer
}

// wake gets a lane going, if there is work and room. It needs s.mu.
func (s *Server) wake() {
	switch {
	case !s.hasWork():
	case s.busy < len(s.lanes):
		s.idle.Signal()
	default:
		l := &lane{server: s}
		l.conn = s.node.Connect(s.shard, l)
		l.stall = time.AfterFunc(time.Hour, l.onStall)
		s.lanes = append(s.lanes, l)
		s.node.set.running.Go(l.run)
	}
}

// hasWork reports whether a further batch should leave. It needs s.mu.
func (s *Server) hasWork() bool {
	return s.probeIsDue() || (s.busy < s.room() && (s.pollDue || s.queue.ready()))
}

// room is the number of batches that may be in flight together. While the server is up, it
// changes only when one lands. A batch that was given up does not count.
func (s *Server) room() int {
	lanes := 1
	if s.link.isDistant() {
		lanes = min(cmp.Or(s.laneLimit, maxLanes), int(lanesPerMilli*s.RoundTrip()/time.Millisecond))
	}
	return lanes + s.abandoned
}

// probeIsDue needs s.mu. A batch that is still in flight is as good as a probe.
func (s *Server) probeIsDue() bool { return s.busy == 0 && s.health.needsProbe() }

func (l *lane) run() {
	defer l.conn.Close()
	defer l.stall.Stop()
	var gatherer gatherer
	for !l.retired {
		send, alive := l.takeBatch()
		if !alive {
			return
		}
		for _, d := range l.dropped {
			l.server.notify(d.entry, d.answer)
		}
		l.dropped = nil
		if send {
			size := len(l.batch)
			l.exchange()
			gatherer.gather(size)
		}
	}
}

// takeBatch waits for work. The lane ends when the server is closed or can spare it.
func (l *lane) takeBatch() (send, alive bool) {
	s := l.server
	s.mu.Lock()
	defer s.mu.Unlock()
	for !s.hasWork() {
		pause.Signal(s.node.set.settled)
		// A busy start makes a near link look far. The margin keeps lanes from coming and going.
		spare := len(s.lanes) > 1 && s.RoundTrip() < nearLink/2
		if s.health == closed || spare {
			l.retire()
			return false, false
		}
		s.idle.Wait()
	}
	l.fill()
	if len(l.batch) == 0 && !s.pollDue && !s.probeIsDue() {
		return false, true
	}
	l.state, s.pollDue = inFlight, false
	l.startDeadline()
	s.busy++
	s.wake()
	return true, true
}

// retire needs server.mu.
func (l *lane) retire() {
	l.retired, l.server.lanes = true, slices.DeleteFunc(l.server.lanes, func(other *lane) bool { return other == l })
}

// startDeadline needs server.mu.
func (l *lane) startDeadline() {
	l.deadline = newDeadline(l.server.node.set.Timeout)
	l.stall.Reset(l.deadline.timeout)
}

// fill takes the next batch from the queue. It needs server.mu.
func (l *lane) fill() {
	s := l.server
	now := s.node.set.Now()
	l.batch = s.queue.take(l.batch, s.room() == 1, func(e *entry) bool {
		answer := e.needless(s.node.index, clock.Left(now, e.Deadline))
		if answer == nil {
			e.sentTo(s.node.index)
		} else {
			l.dropped = append(l.dropped, dropped{*e, answer})
		}
		return answer == nil
	})
}

// land frees the lane, and returns the batch unless it has been answered. It needs server.mu.
func (l *lane) land() []entry {
	batch := l.abandon()
	l.state = free
	l.server.busy--
	l.server.abandoned--
	l.server.queue.landed(l.batch)
	return batch
}

// abandon returns the batch in flight, once: whoever gets it must answer it. It needs server.mu.
func (l *lane) abandon() []entry {
	if l.state != inFlight {
		return nil
	}
	l.state = abandoned
	l.server.abandoned++
	return l.batch
}

// onStall gives up on a batch that has had its time. The connection stays open, so that
// releases can still follow what the server has not yet read.
func (l *lane) onStall() {
	s, set := l.server, l.server.node.set
	s.mu.Lock()
	deadline, overdue := l.deadline, l.state == inFlight && time.Until(l.deadline.due) <= 0
	s.mu.Unlock()
	if !overdue {
		return
	}
	more := deadline.extend()

	s.mu.Lock()
	switch {
	case l.state != inFlight || !l.deadline.start.Equal(deadline.start): // it was answered meanwhile
		s.mu.Unlock()
	case more > 0:
		l.deadline = deadline
		l.stall.Reset(more)
		s.mu.Unlock()
	default:
		s.failAndUnlock(down, deadline.missed(), l.abandon())
		if set.Exchanged != nil {
			set.Exchanged(s.node.Name(), set.Timeout, deadline.missed())
		}
	}
}
