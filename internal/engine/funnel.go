package engine

import "sync"

// funnel runs short jobs one at a time, on the goroutine of whoever came first. The
// others leave theirs and return, so a crowd of timers does not pile up on a mutex.
type funnel struct {
	mu      sync.Mutex
	jobs    []func()
	running bool
}

func (f *funnel) do(job func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.jobs = append(f.jobs, job); f.running {
		return
	}
	for f.running = true; len(f.jobs) > 0; {
		jobs := f.jobs
		f.jobs = nil
		f.mu.Unlock()
		for _, job := range jobs {
			job()
		}
		f.mu.Lock()
	}
	f.running = false
}
