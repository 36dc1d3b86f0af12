package lease

import (
	"container/heap"
	"time"
)

// timetable has the leases that are held, each with the time at which it next needs a look.
// One timer serves them all, as a timer for each would cost a quarter of a lock's memory, and
// a goroutine for each renewal. The client's mutex guards it.
type timetable struct {
	start   time.Time // the other times are counted from it, on the clock that timers use
	entries entries
	timer   *time.Timer
	ringsAt time.Duration // stays in the past until takeDue has run dry, so that one goroutine rings
}

// newTimetable calls ring when a lease is due. ring must call takeDue until that returns nil.
func newTimetable(ring func()) *timetable {
	return &timetable{start: time.Now(), timer: time.AfterFunc(never, ring), ringsAt: never}
}

func (t *timetable) has(l *Lease) bool {
	return int(l.index) < len(t.entries) && t.entries[l.index].lease == l
}

// add puts a lease last, as it is not yet due at any time.
func (t *timetable) add(l *Lease) {
	l.index = int32(len(t.entries))
	t.entries = append(t.entries, entry{l, never})
}

func (t *timetable) remove(l *Lease) { heap.Remove(&t.entries, int(l.index)) }

// set makes a lease due after a time, in place of when it was.
func (t *timetable) set(l *Lease, after time.Duration) {
	now := time.Since(t.start)
	due := now + max(after, 0)
	t.entries[l.index].due = due
	heap.Fix(&t.entries, int(l.index))
	if due < t.ringsAt {
		t.ringAt(due, now)
	}
}

// takeDue returns a lease that is due, and is then not due again until it is set. If there is
// none, it sets the timer for the next.
func (t *timetable) takeDue() *Lease {
	now, next := time.Since(t.start), entry{due: never}
	if len(t.entries) > 0 {
		next = t.entries[0]
	}
	if next.due > now {
		t.ringAt(next.due, now)
		return nil
	}
	t.entries[0].due = never
	heap.Fix(&t.entries, 0)
	return next.lease
}

func (t *timetable) ringAt(due, now time.Duration) {
	t.ringsAt = due
	if due == never {
		t.timer.Stop()
	} else {
		t.timer.Reset(due - now)
	}
}

type entry struct {
	lease *Lease
	due   time.Duration
}

// entries is a [heap.Interface] that has the earliest on top, and keeps each lease's index.
type entries []entry

func (e entries) Len() int           { return len(e) }
func (e entries) Less(i, j int) bool { return e[i].due < e[j].due }
func (e *entries) Push(x any)        { *e = append(*e, x.(entry)) }

func (e entries) Swap(i, j int) {
	e[i], e[j] = e[j], e[i]
	e[i].lease.index, e[j].lease.index = int32(i), int32(j)
}

func (e *entries) Pop() any {
	last := len(*e) - 1
	(*e)[last], *e = entry{}, (*e)[:last]
	return nil // nobody reads it, and an entry would cost an allocation
}
