package pace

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

func (s *stretch) skip(slots int64, limit rate) {
	s.slots -= slots
	s.due, s.lapses = s.due.Add(limit.times(slots)), s.lapses.Add(limit.times(slots))
}

// grantedSlots is the slots that a client has won and not yet used, oldest first.
type grantedSlots struct {
	limit     rate
	stretches []stretch
	batchSize batchSize
}

// next drops the slots that have lapsed for a caller who came at a time, and returns the
// stretch that has the next one, or nil. Callers must be served in the order in which they came.
func (g *grantedSlots) next(came, now time.Time) *stretch {
	forgiven := min(-clock.Left(now, came), max(timerSlack, g.limit.interval/50))
	for len(g.stretches) > 0 {
		s := &g.stretches[0]
		if late := -clock.Left(now, s.lapses) - forgiven; late > 0 {
			lapsed := min(s.slots, g.limit.slotsIn(late-1)+1)
			s.lost += lapsed
			s.skip(lapsed, g.limit)
		}
		if s.slots > 0 {
			return s
		}
		g.retire()
	}
	return nil
}

// take uses the next slot if it is due, and returns its time. A caller that does not wait also
// gets one that was claimed as due and is a moment away, which it must sit out.
func (g *grantedSlots) take(came, now time.Time, waits bool) (due time.Time, taken bool) {
	g.batchSize.notice(came, g.limit)
	s := g.next(came, now)
	if s == nil || (s.due.After(now) && (waits || !s.prompt)) {
		return time.Time{}, false
	}
	due = s.due
	s.used++
	s.skip(1, g.limit)
	if s.slots == 0 {
		g.retire()
	}
	return due, true
}

func (g *grantedSlots) retire() {
	g.batchSize.learn(&g.stretches[0])
	g.stretches = append(g.stretches[:0], g.stretches[1:]...)
}

func (g *grantedSlots) slots() (n int64) {
	for i := range g.stretches {
		n += g.stretches[i].slots
	}
	return n
}

// isBooked reports whether a stretch has yet to begin. A client books one at a time.
func (g *grantedSlots) isBooked(now time.Time) bool {
	if len(g.stretches) == 0 {
		return false
	}
	last := &g.stretches[len(g.stretches)-1]
	return len(g.stretches) > 1 || (last.used+last.lost == 0 && last.due.After(now))
}
