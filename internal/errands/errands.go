// Package errands runs a user's hooks away from the goroutines that must not wait for them.
package errands

import "sync"

// maxRunners lets some hooks be slow, without a goroutine for each of a thousand renewals that
// end together.
const maxRunners = 32

// Queue starts its errands in order. The zero value is ready, and keeps no goroutine while idle.
type Queue struct {
	mu      sync.Mutex
	waiting []func()
	runners int
}

// Add never blocks.
func (q *Queue) Add(errand func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, errand)
	if q.runners < maxRunners {
		q.runners++
		go q.run()
	}
}

func (q *Queue) run() {
	for errand := q.next(); errand != nil; errand = q.next() {
		errand()
	}
}

// next returns nil to a runner that is to end.
func (q *Queue) next() func() {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) == 0 {
		q.waiting = nil
		q.runners--
		return nil
	}
	errand := q.waiting[0]
	q.waiting[0], q.waiting = nil, q.waiting[1:]
	return errand
}
