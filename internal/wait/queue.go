package wait

import (
	"container/list"
	"sync"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
)

// queues orders one client's waiters for each lock. Only the first of them, the head,
// talks to the nodes. So the client has one place in the nodes' line, and cannot crowd
// other clients out.
type queues struct {
	nodes *node.Set

	mu sync.Mutex
	// byKey has an entry while there is a head. The entry is nil until it is needed.
	byKey map[queueKey]*queue
}

// queueKey is equal for the waiters that want the same names in the same way.
type queueKey struct {
	kind    format.Kind
	name    string
	several bool
}

func (w *waiter) queueKey() queueKey {
	if len(w.Names) == 1 {
		return queueKey{kind: w.Kind, name: w.Names[0]}
	}
	return queueKey{kind: w.Kind, name: errs.Quote(w.Names), several: true}
}

// queue is the waiters behind a head.
type queue struct {
	seats list.List    // of *seat
	last  *round.Round // the latest that a head lost
	count headCount
}

type seat struct {
	element *list.Element
	wakeup  chan wakeup
}

// wakeup ends a waiter's time in the queue. It makes it the head, unless it has a party.
type wakeup struct {
	ticket int64
	last   *round.Round
	// party counts the invited waiters that have yet to send their attempt.
	party *sync.WaitGroup
	slot  int // for an invited permit
}

// arrived tells the head that it need not wait for this waiter any longer.
func (s *wakeup) arrived() {
	if s.party != nil {
		s.party.Done()
		s.party = nil
	}
}

func (qs *queues) busy(key queueKey) bool {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	_, busy := qs.byKey[key]
	return busy
}

// enter returns a seat at the back, or none if the waiter is the head or limit are waiting.
func (qs *queues) enter(key queueKey, limit int) (_ *seat, full bool) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.becomeHead(key) {
		return nil, false
	}
	seats := &qs.get(key).seats
	if 1+seats.Len() >= limit {
		return nil, true
	}
	qs.countSoon(key)
	return newSeat(seats.PushBack), false
}

// reenter is enter for a waiter that was invited in vain. Its seat is at the front.
func (qs *queues) reenter(key queueKey) *seat {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	if qs.becomeHead(key) {
		return nil
	}
	return newSeat(qs.get(key).seats.PushFront)
}

func newSeat(push func(any) *list.Element) *seat {
	s := &seat{wakeup: make(chan wakeup, 1)}
	s.element = push(s)
	return s
}

// leave makes the next waiter the head. One that leaves without the lock hands on its
// ticket: were the oldest always to give up and the next to start at the back of the line,
// a busy client would never reach the front.
func (qs *queues) leave(key queueKey, ticket int64) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	qs.passHead(key, ticket)
}

// leaveWithParty is leave for a head that has won a lock which others can hold too. It
// invites waiters for as long as nextSlot has room for them.
//
// It returns once their attempts are queued. Otherwise the head's release could come
// first, and pass the lock to a writer that was behind them all.
func (qs *queues) leaveWithParty(key queueKey, ticket int64, nextSlot func() (slot int, room bool)) {
	party := new(sync.WaitGroup)
	qs.mu.Lock()
	for q := qs.byKey[key]; q != nil && q.seats.Len() > 0; {
		slot, room := nextSlot()
		if !room {
			break
		}
		party.Add(1)
		q.wakeFirst(wakeup{ticket: ticket, party: party, slot: slot})
	}
	qs.passHead(key, 0)
	qs.mu.Unlock()
	party.Wait()
}

// quit takes a seated waiter out, and returns the latest attempt that a head lost, if any.
func (qs *queues) quit(key queueKey, s *seat) *round.Round {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	select {
	case woken := <-s.wakeup: // just now
		if woken.party == nil {
			qs.passHead(key, woken.ticket)
		}
		woken.arrived()
		return woken.last
	default:
		q := qs.byKey[key]
		q.seats.Remove(s.element)
		qs.countSoon(key)
		return q.last
	}
}

// report records an attempt that the head lost, from a place in the line.
func (qs *queues) report(key queueKey, lost *round.Round, place string) {
	qs.mu.Lock()
	defer qs.mu.Unlock()
	q := qs.get(key)
	q.last = lost
	if q.count.place != place {
		q.count.place, q.count.told = place, 0
		if q.seats.Len() > 0 {
			qs.countSoon(key)
		}
	}
}

// The methods below need qs.mu.

// becomeHead makes the caller the head if there is none, and reports whether it did.
func (qs *queues) becomeHead(key queueKey) bool {
	if _, busy := qs.byKey[key]; busy {
		return false
	}
	qs.byKey[key] = nil
	return true
}

func (qs *queues) get(key queueKey) *queue {
	if qs.byKey[key] == nil {
		qs.byKey[key] = new(queue)
	}
	return qs.byKey[key]
}

func (qs *queues) passHead(key queueKey, ticket int64) {
	if q := qs.byKey[key]; q != nil && q.seats.Len() > 0 {
		q.wakeFirst(wakeup{ticket: ticket})
	} else {
		delete(qs.byKey, key)
	}
}

func (q *queue) wakeFirst(s wakeup) {
	s.last = q.last
	q.seats.Remove(q.seats.Front()).(*seat).wakeup <- s
}
