// Package watchdog sends the renewals that are due, and holds retries back during an outage.
//
// It only decides when a renewal leaves. Whether that renewal counts, and when a lock is
// lost, is decided by package lease, on a timer that does not wait for this package.
package watchdog

import (
	"container/heap"
	"context"
	"sync"
	"time"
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
	wake chan struct{}

	mu       sync.Mutex
	due      []Lease
	retries  retries
	retrying int
	// outage is set while the latest renewal that ended had no majority's answer.
	outage bool
}

// New returns a watchdog that does nothing until Run is called.
func New() *Watchdog { return &Watchdog{wake: make(chan struct{}, 1)} }

// Due has a lock renewed at once.
func (w *Watchdog) Due(l Lease) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due = append(w.due, l)
	w.nudge()
}

// Retry has a lock renewed as soon as that is likely to work, because its last renewal failed
// or too many nodes are down. Its validity ends at until.
func (w *Watchdog) Retry(l Lease, until time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	heap.Push(&w.retries, retry{l, until})
	w.nudge()
}

func (w *Watchdog) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// Run sends renewals until ctx ends.
func (w *Watchdog) Run(ctx context.Context) {
	firstEnded := func(answered bool) { w.ended(answered, 0) }
	retryEnded := func(answered bool) { w.ended(answered, 1) }
	var pause <-chan time.Time // nil unless a retry has just probed an outage
	for {
		for _, l := range w.takeDue() {
			l.Renew(firstEnded)
		}
		if r, probes := w.takeRetry(pause == nil); r.lease != nil {
			if !r.lease.Renew(retryEnded) {
				w.cancelRetry()
			} else if probes {
				pause = time.After(min(max(time.Until(r.until)/8, shortestPause), longestPause))
			}
			continue
		}
		select {
		case <-w.wake:
		case <-pause:
			pause = nil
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
func (w *Watchdog) takeRetry(mayProbe bool) (_ retry, probes bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.retries) == 0 || w.retrying == maxRetrying || (w.outage && !mayProbe) {
		return retry{}, false
	}
	w.retrying++
	return heap.Pop(&w.retries).(retry), w.outage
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
	if len(w.retries) > 0 {
		w.nudge()
	}
}

type retry struct {
	lease Lease
	until time.Time
}

// retries is a [heap.Interface] that has the earliest end of validity on top.
type retries []retry

func (r retries) Len() int           { return len(r) }
func (r retries) Less(i, j int) bool { return r[i].until.Before(r[j].until) }
func (r retries) Swap(i, j int)      { r[i], r[j] = r[j], r[i] }
func (r *retries) Push(x any)        { *r = append(*r, x.(retry)) }

func (r *retries) Pop() any {
	last := len(*r) - 1
	top := (*r)[last]
	(*r)[last], *r = retry{}, (*r)[:last]
	return top
}
