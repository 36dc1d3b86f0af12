package node

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// On a near link the cost is system calls, and one lane makes the largest batches. On
// a far link the cost is waiting, and each further lane cuts that.
const (
	nearLink      = time.Millisecond
	lanesPerMilli = 2
	maxLanes      = 10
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
	server  *server
	conn    transport.Conn
	stall   *time.Timer // calls onStall
	process *Process    // the last that answered

	// Buffers for one batch.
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
func (s *server) wake() {
	switch {
	case !s.hasWork():
	case s.busy < len(s.lanes):
		s.idle.Signal()
	default:
		l := &lane{server: s, conn: s.node.Connect()}
		l.stall = time.AfterFunc(time.Hour, l.onStall)
		s.lanes = append(s.lanes, l)
		s.node.set.running.Go(l.run)
	}
}

// hasWork reports whether a further batch should leave. It needs s.mu.
func (s *server) hasWork() bool {
	return s.probeIsDue() || (s.busy < s.room() && s.queue.ready())
}

// room is the number of batches that may be in flight together. It changes only when one lands.
func (s *server) room() int {
	if roundTrip := time.Duration(s.roundTrip.Load()); roundTrip > nearLink {
		return min(maxLanes, int(lanesPerMilli*roundTrip/time.Millisecond))
	}
	return 1
}

// probeIsDue needs s.mu. A batch that is still in flight is as good as a probe.
func (s *server) probeIsDue() bool { return s.busy == 0 && s.health.needsProbe() }

func (l *lane) run() {
	defer l.conn.Close()
	defer l.stall.Stop()
	var gatherer gatherer
	for {
		send, alive := l.takeBatch()
		if !alive {
			return
		}
		for _, d := range l.dropped {
			l.server.tell(d.entry, d.answer)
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
		// A busy start makes a near link look far. The margin keeps lanes from coming and going.
		spare := len(s.lanes) > 1 && time.Duration(s.roundTrip.Load()) < nearLink/2
		if s.health == closed || spare {
			s.lanes = slices.DeleteFunc(s.lanes, func(other *lane) bool { return other == l })
			return false, false
		}
		s.idle.Wait()
	}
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
	if len(l.batch) == 0 && !s.probeIsDue() {
		return false, true
	}
	l.state, l.deadline = inFlight, newDeadline(s.node.set.Timeout)
	l.stall.Reset(s.node.set.Timeout)
	s.busy++
	s.wake()
	return true, true
}

// exchange sends the batch, and delivers what comes of it.
func (l *lane) exchange() {
	n := l.server.node
	for _, e := range l.batch {
		l.commands = append(l.commands, transport.Command{Key: e.Key, Call: e.Call, Args: e.Args, Frees: e.Kind.frees()})
	}
	l.results = slices.Grow(l.results, len(l.batch))[:len(l.batch)]
	start := time.Now()
	info, err := l.conn.Exchange(n.set.ctx, l.commands, l.results)
	took := time.Since(start)
	n.meet(l.processOf(info))
	closed := n.set.Closed()
	if err != nil {
		l.fail(err)
	} else {
		l.deliver(took)
	}
	if n.set.Exchanged != nil && !closed {
		n.set.Exchanged(n.Name(), took, err)
	}
	l.batch, l.commands, l.results = empty(l.batch), empty(l.commands), empty(l.results)
}

func empty[T any](buffer []T) []T {
	clear(buffer)
	return buffer[:0]
}

func (l *lane) processOf(info *transport.Info) *Process {
	if info == nil {
		return nil
	}
	if l.process == nil || l.process.Info != info {
		l.process = newProcess(info, l.server.node.Process())
	}
	return l.process
}

func (l *lane) fail(err error) {
	l.server.mu.Lock()
	l.server.failAndUnlock(down, err, l.land())
}

func (l *lane) deliver(took time.Duration) {
	s := l.server
	s.mu.Lock()
	batch := l.land()
	s.become(up, nil)
	s.observe(took)
	for i, e := range batch {
		result := &l.results[i]
		e.answeredBy(s.node.index, result)
		switch {
		case e.Kind == Leave && result.Unapplied: // its key is denied, and so was the place
		case result.Err != nil:
			s.owe(e)
		case e.told: // a debt was accepted, so the next need not back off
			s.doublings = 0
		}
	}
	s.mu.Unlock()
	for i, e := range batch {
		l.answer = answerFor(&l.results[i], l.processOf(l.results[i].From))
		if e.early && l.answer.Vote == quorum.No && l.answer.Reply.Status == scripts.Refused {
			l.answer = *tooEarly
		}
		s.tell(e, &l.answer)
	}
}

// land frees the lane, and returns the batch unless it has been answered. It needs server.mu.
func (l *lane) land() []entry {
	batch := l.abandon()
	l.state = free
	l.server.busy--
	l.server.queue.landed(l.batch)
	return batch
}

// abandon returns the batch in flight, once: whoever gets it must answer it. It needs server.mu.
func (l *lane) abandon() []entry {
	if l.state != inFlight {
		return nil
	}
	l.state = abandoned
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

// observe follows the link's round trip: down at once, and up only slowly, as a slow
// batch is more often a sign of load than of a longer way. It needs s.mu.
func (s *server) observe(took time.Duration) {
	if known := time.Duration(s.roundTrip.Load()); known != 0 && took > known {
		took = known + min(took-known, known)/64
	}
	s.roundTrip.Store(int64(took))
}
