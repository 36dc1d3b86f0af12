package history

import (
	"cmp"
	"slices"
	"sync"
)

// Recorder collects the workers' reports. Its zero value is ready, and it is safe
// for concurrent use.
type Recorder struct {
	mu     sync.Mutex
	holds  []Hold // in the order of their first reports
	index  map[string]int
	real   int // holds that are no admissions
	stalls []Stall
}

// Mark is a point in the record.
type Mark int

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
	if !h.Admission {
		r.real++
	}
}

// RecordStall adds a stall.
func (r *Recorder) RecordStall(s Stall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stalls = append(r.stalls, s)
}

// Stalls returns all so far.
func (r *Recorder) Stalls() []Stall {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.stalls)
}

// Count returns the number of holds so far, without admissions.
func (r *Recorder) Count() int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.real
}

// Mark returns the present point.
func (r *Recorder) Mark() Mark {
	r.mu.Lock()
	defer r.mu.Unlock()
	return Mark(len(r.holds))
}

// Since returns the holds that were first reported after a mark and that keep accepts,
// in the order of their grants.
func (r *Recorder) Since(m Mark, keep func(*Hold) bool) (holds []Hold) {
	r.mu.Lock()
	for i := int(m); i < len(r.holds); i++ {
		if keep(&r.holds[i]) {
			holds = append(holds, r.holds[i])
		}
	}
	r.mu.Unlock()
	slices.SortFunc(holds, func(a, b Hold) int { return cmp.Compare(a.Granted, b.Granted) })
	return holds
}
