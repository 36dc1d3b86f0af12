// Package backlog runs a user's log handler and hooks away from the goroutines that must not
// wait for them. Those hold mutexes, or have the signal of a loss to give.
package backlog

import (
	"sync"
	"time"
)

// Queue starts its tasks in order. It keeps no goroutine while it is idle.
type Queue struct {
	// Limit is the most tasks that can wait. More are dropped.
	Limit int
	// Runners is the most tasks that run at once.
	Runners int

	mu      sync.Mutex
	waiting []func()
	running int
	idle    chan struct{} // closed when the last runner ends
}

// Add never blocks.
func (q *Queue) Add(task func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) >= q.Limit {
		return
	}
	q.waiting = append(q.waiting, task)
	if q.running == 0 {
		q.idle = make(chan struct{})
	}
	if q.running < q.Runners {
		q.running++
		go q.run()
	}
}

func (q *Queue) run() {
	for task := q.next(); task != nil; task = q.next() {
		task()
	}
}

// next returns nil to a runner that is to end.
func (q *Queue) next() (task func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.waiting) > 0 {
		task, q.waiting[0], q.waiting = q.waiting[0], nil, q.waiting[1:]
		return task
	}
	q.waiting = nil
	q.running--
	if q.running == 0 {
		close(q.idle)
	}
	return nil
}

// Flush waits until the queue is idle, for no longer than limit.
func (q *Queue) Flush(limit time.Duration) {
	q.mu.Lock()
	idle := q.idle
	q.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-time.After(limit):
		}
	}
}
