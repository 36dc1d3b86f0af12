package pacer

import (
	"time"

	"github.com/goredlock/go-redlock/clock"
)

// timerSlack is how late a timer may fire for a caller that was waiting in time. Such a
// delay is like one just after the call has returned, which nothing can rule out.
const timerSlack = 5 * time.Millisecond

// stretch is a run of slots that this client has won.
type stretch struct {
	due, lapses time.Time // of the next slot
	slots       int64     // left
	used, lost  int64
	prompt      bool // see claim
}

func (s *stretch) skip(slots int64, limit Limit) {
	s.slots -= slots
	s.due, s.lapses = s.due.Add(limit.times(slots)), s.lapses.Add(limit.times(slots))
}

// stock is the slots that a client has won and not yet used, oldest first.
type stock struct {
	limit     Limit
	stretches []stretch
	appetite  appetite
}

// next drops the slots that have lapsed for a caller who came at a time, and returns the
// stretch that has the next one, or nil. Callers must be served in the order in which they came.
func (k *stock) next(came, now time.Time) *stretch {
	forgiven := min(-clock.Left(now, came), max(timerSlack, k.limit.Interval/50))
	for len(k.stretches) > 0 {
		s := &k.stretches[0]
		if late := -clock.Left(now, s.lapses) - forgiven; late > 0 {
			lapsed := min(s.slots, k.limit.slotsIn(late-1)+1)
			s.lost += lapsed
			s.skip(lapsed, k.limit)
		}
		if s.slots > 0 {
			return s
		}
		k.retire()
	}
	return nil
}

// take uses the next slot if it is due, and returns its time. A caller that does not wait also
// gets one that was claimed as due and is a moment away, which it must sit out.
func (k *stock) take(came, now time.Time, waits bool) (due time.Time, taken bool) {
	k.appetite.notice(came, k.limit)
	s := k.next(came, now)
	if s == nil || (s.due.After(now) && (waits || !s.prompt)) {
		return time.Time{}, false
	}
	due = s.due
	s.used++
	s.skip(1, k.limit)
	if s.slots == 0 {
		k.retire()
	}
	return due, true
}

func (k *stock) retire() {
	k.appetite.learn(&k.stretches[0])
	k.stretches = append(k.stretches[:0], k.stretches[1:]...)
}

func (k *stock) slots() (n int64) {
	for i := range k.stretches {
		n += k.stretches[i].slots
	}
	return n
}

// isBooked reports whether a stretch has yet to begin. A client books one at a time.
func (k *stock) isBooked(now time.Time) bool {
	if len(k.stretches) == 0 {
		return false
	}
	last := &k.stretches[len(k.stretches)-1]
	return len(k.stretches) > 1 || (last.used+last.lost == 0 && last.due.After(now))
}
