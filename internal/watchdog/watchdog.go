// Package watchdog keeps the time for a client's leases: when to renew, to poll and to time out.
// Whether a renewal counts, and whether a lock is lost, is decided by package lease.
//
// The [Timetable] does no I/O, so a renewal that hangs cannot delay the signal of a loss. The
// [Watchdog] sends the renewals that are due, and holds retries back during an outage.
package watchdog

import (
	"container/heap"
	"context"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/pause"
)

const (
	// During an outage, one retry at a time probes the nodes for all locks. The pause after
	// it is an eighth of the validity that its lock has left, within these bounds.
	shortestPause = 10 * time.Millisecond
	longestPause  = 100 * time.Millisecond
	// maxRetrying bounds the retries under way after an outage, so that the locks
	// nearest to their end go first, and first tries never wait long behind retries.
	maxRetrying = 4096
)

// Lease is a lock that can be renewed.
type Lease interface {
	// Renew starts a renewal and does not wait. When it ends, done is told whether a
	// majority answered. Renew reports false, and never calls done, if the lock has ended.
	Renew(done func(answered bool)) bool
}

// Watchdog serves all the locks of one client, on the goroutine that calls Run.
type Watchdog struct {
	wake  chan struct{}
	start time.Time

	mu       sync.Mutex
	due      []Lease
	retries  byDue[Lease] // by the end of validity
	retrying int
	// outage is set while the latest renewal that ended had no majority's answer.
	outage bool
}

// New returns a watchdog that does nothing until Run is called.
func New() *Watchdog { return &Watchdog{wake: make(chan struct{}, 1), start: time.Now()} }

// Due has a lock renewed at once.
func (w *Watchdog) Due(l Lease) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due = append(w.due, l)
	pause.Signal(w.wake)
}

// Retry has a lock renewed as soon as that is likely to work, because its last renewal failed
// or too many nodes are down. Its validity ends at until.
func (w *Watchdog) Retry(l Lease, until time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	heap.Push(&w.retries, entry[Lease]{l, until.Sub(w.start)})
	pause.Signal(w.wake)
}

// Run sends renewals until ctx ends.
func (w *Watchdog) Run(ctx context.Context) {
	firstEnded := func(answered bool) { w.ended(answered, 0) }
	retryEnded := func(answered bool) { w.ended(answered, 1) }
	var probed <-chan time.Time // nil unless a retry has just probed an outage
	for {
		for _, l := range w.takeDue() {
			l.Renew(firstEnded)
		}
		if r, probes := w.takeRetry(probed == nil); r.lease != nil {
			if !r.lease.Renew(retryEnded) {
				w.cancelRetry()
			} else if probes {
				probed = time.After(min(max((r.due-time.Since(w.start))/8, shortestPause), longestPause))
			}
			continue
		}
		select {
		case <-w.wake:
		case <-probed:
			probed = nil
		case <-ctx.Done():
			return
		}
	}
}

func (w *Watchdog) takeDue() []Lease {
	w.mu.Lock()
	defer w.mu.Unlock()
	due := w.due
	w.due = nil
	return due
}

// takeRetry returns the most pressing retry, if one may leave, and whether it probes an outage.
func (w *Watchdog) takeRetry(mayProbe bool) (top entry[Lease], probes bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.retries.Len() == 0 || w.retrying == maxRetrying || (w.outage && !mayProbe) {
		return top, false
	}
	w.retrying++
	top = w.retries.entries[0]
	heap.Pop(&w.retries)
	return top, w.outage
}

func (w *Watchdog) cancelRetry() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.retrying--
}

func (w *Watchdog) ended(answered bool, retries int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.outage = !answered
	w.retrying -= retries
	if w.retries.Len() > 0 {
		pause.Signal(w.wake)
	}
}
