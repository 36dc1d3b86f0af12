package history

import (
	"cmp"
	"slices"
	"sync"
)

// Recorder collects the workers' reports. Its zero value is ready, and it is safe
// for concurrent use.
type Recorder struct {
	mu    sync.Mutex
	holds []Hold
	index map[string]int
}

// Record adds a hold, or replaces the earlier report of it.
func (r *Recorder) Record(h Hold) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i, ok := r.index[h.ID]; ok {
		r.holds[i] = h
		return
	}
	if r.index == nil {
		r.index = map[string]int{}
	}
	r.index[h.ID] = len(r.holds)
	r.holds = append(r.holds, h)
}

// Since returns the holds that were granted at t or later, in that order.
func (r *Recorder) Since(t Time) []Hold {
	r.mu.Lock()
	defer r.mu.Unlock()
	var holds []Hold
	for i := range r.holds {
		if r.holds[i].Granted >= t {
			holds = append(holds, r.holds[i])
		}
	}
	slices.SortFunc(holds, func(a, b Hold) int { return cmp.Compare(a.Granted, b.Granted) })
	return holds
}
