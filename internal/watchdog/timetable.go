package watchdog

import (
	"container/heap"
	"math"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/pause"
)

const (
	// Never is a time that does not come.
	Never = time.Duration(math.MaxInt64 / 2)
	// SuspendCheck is how soon holders learn that the host was suspended.
	SuspendCheck = 100 * time.Millisecond
	// pollEvery is how often a client that holds anything asks each server who it is.
	pollEvery = time.Second
)

// Timed is a lease in a timetable.
type Timed interface {
	comparable
	// Attend is called when it is due, on the timer that all leases share. It must not block.
	Attend()
	// Index returns where the timetable may keep its position.
	Index() *int32
}

// Timetable has the leases that are held, each with the time at which it next needs attention.
// One timer serves them all, as a timer for each would cost a quarter of a lock's memory.
type Timetable[L Timed] struct {
	// Polls has a signal once a second, while anything is held.
	Polls chan struct{}
	// Stopping is closed once no more leases can be added.
	Stopping chan struct{}

	now   clock.Source
	start time.Time     // the entries are counted from it, on the clock that timers use
	idle  chan struct{} // closed once it has stopped and nothing is held

	mu       sync.Mutex
	stopped  bool
	held     byDue[L]
	timer    *time.Timer
	ringsAt  time.Duration // stays in the past until takeDue has run dry, so that one goroutine rings
	checkDue time.Time     // when checkClock is to run; zero if it is not
	polled   time.Time
}

// NewTimetable returns one that is empty.
func NewTimetable[L Timed](now clock.Source) *Timetable[L] {
	t := &Timetable[L]{
		Polls: make(chan struct{}, 1), Stopping: make(chan struct{}), idle: make(chan struct{}),
		now: now, start: time.Now(), polled: now(), ringsAt: Never,
	}
	t.held.moved = func(l L, to int) { *l.Index() = int32(to) }
	t.timer = time.AfterFunc(Never, func() {
		for l, due := t.takeDue(); due; l, due = t.takeDue() {
			l.Attend()
		}
	})
	return t
}

// Add enters a lease that is not yet due at any time. It reports false once the timetable has stopped.
func (t *Timetable[L]) Add(l L, now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped {
		*l.Index() = int32(t.held.Len())
		t.held.entries = append(t.held.entries, entry[L]{l, Never})
		t.watchClock(now)
	}
	return !t.stopped
}

// Remove takes a lease out, if it is there.
func (t *Timetable[L]) Remove(l L) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if i := int(*l.Index()); i < t.held.Len() && t.held.entries[i].lease == l {
		heap.Remove(&t.held, i)
		t.signalIfIdle()
	}
}

// Set makes a lease due after a time, in place of when it was. It must have been added.
func (t *Timetable[L]) Set(l L, after time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, i := time.Since(t.start), int(*l.Index())
	due := now + max(after, 0)
	t.held.entries[i].due = due
	heap.Fix(&t.held, i)
	if due < t.ringsAt {
		t.ringAt(due, now)
	}
}

// All returns the leases.
func (t *Timetable[L]) All() []L {
	t.mu.Lock()
	defer t.mu.Unlock()
	leases := make([]L, t.held.Len())
	for i, e := range t.held.entries {
		leases[i] = e.lease
	}
	return leases
}

// Stop lets no more leases be added. The channel is closed when the last one has been removed.
func (t *Timetable[L]) Stop() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.stopped {
		t.stopped = true
		close(t.Stopping)
		t.signalIfIdle()
	}
	return t.idle
}

// takeDue returns a lease that is due, and is then not due again until it is set. If there is
// none, it sets the timer for the next.
func (t *Timetable[L]) takeDue() (_ L, due bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now, next := time.Since(t.start), entry[L]{due: Never}
	if t.held.Len() > 0 {
		next = t.held.entries[0]
	}
	if next.due > now {
		t.ringAt(next.due, now)
		return next.lease, false
	}
	t.held.entries[0].due = Never
	heap.Fix(&t.held, 0)
	return next.lease, true
}

// checkClock has every lease attended to if the clock has run on without the timer, as it does
// while the host is suspended.
func (t *Timetable[L]) checkClock() {
	now := t.now()
	t.mu.Lock()
	suspended := clock.Left(now, t.checkDue) < -SuspendCheck
	t.checkDue = time.Time{}
	t.watchClock(now)
	if t.held.Len() > 0 && now.Sub(t.polled) >= pollEvery {
		t.polled = now
		pause.Signal(t.Polls)
	}
	t.mu.Unlock()
	if suspended {
		for _, l := range t.All() {
			l.Attend()
		}
	}
}

// The methods below need t.mu.

func (t *Timetable[L]) watchClock(now time.Time) {
	if t.checkDue.IsZero() && t.held.Len() > 0 {
		t.checkDue = now.Add(SuspendCheck)
		time.AfterFunc(SuspendCheck, t.checkClock)
	}
}

func (t *Timetable[L]) ringAt(due, now time.Duration) {
	t.ringsAt = due
	if due == Never {
		t.timer.Stop()
	} else {
		t.timer.Reset(due - now)
	}
}

func (t *Timetable[L]) signalIfIdle() {
	if t.stopped && t.held.Len() == 0 {
		t.timer.Stop()
		close(t.idle)
	}
}
