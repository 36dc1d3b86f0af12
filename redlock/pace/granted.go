package pace

import (
	"slices"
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
	lastUsed    int64 // counted from 1
	// prompt is set if it is for callers that do not wait. Its slots are due, or will be in a moment.
	prompt bool
	// giveBack returns to the nodes all but so many slots at its start. It does not block.
	giveBack func(kept int64)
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
	// gaveBack is set when slots have gone back to the nodes, which outdates what was last seen there.
	gaveBack bool
}

// next returns the first stretch that still has enough slots for a caller who came at a time, or nil.
// It gives up those before it. Callers must be served in the order in which they came.
func (g *grantedSlots) next(came, now time.Time, cost int64) *stretch {
	forgiven := min(-clock.Left(now, came), max(timerSlack, g.limit.interval/50))
	for len(g.stretches) > 0 {
		s := &g.stretches[0]
		if late := -clock.Left(now, s.lapses) - forgiven; late > 0 {
			lapsed := min(s.slots, g.limit.slotsIn(late-1)+1)
			s.lost += lapsed
			s.skip(lapsed, g.limit)
		}
		if s.slots >= cost {
			return s
		}
		g.retire(now)
	}
	return nil
}

// take uses a caller's slots, if the last of them is due.
func (g *grantedSlots) take(came, now time.Time, cost int64) (taken bool) {
	g.batchSize.notice(came, g.limit)
	s := g.next(came, now, cost)
	if s == nil || s.due.Add(g.limit.times(cost-1)).After(now) {
		return false
	}
	s.used += cost
	s.lastUsed = s.used + s.lost
	s.skip(cost, g.limit)
	if s.slots == 0 {
		g.retire(now)
	}
	return true
}

// retire ends the first stretch, and gives back its unused end unless all of that has lapsed.
func (g *grantedSlots) retire(now time.Time) {
	s := &g.stretches[0]
	if s.lastUsed < s.used+s.lost+s.slots && s.lapses.Add(g.limit.times(s.slots)).After(now) {
		s.giveBack(s.lastUsed)
		g.gaveBack = true
	}
	g.batchSize.learn(s)
	g.stretches = slices.Delete(g.stretches, 0, 1)
}

// giveBack ends every stretch, for want of callers.
func (g *grantedSlots) giveBack(now time.Time) {
	for len(g.stretches) > 0 {
		s := &g.stretches[0]
		s.lost += s.slots
		s.skip(s.slots, g.limit)
		g.retire(now)
	}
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
