package history

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
)

// Recorder collects the workers' reports. It is safe for concurrent use.
type Recorder struct {
	made *atomic.Int64

	mu     sync.Mutex
	holds  []Hold // in the order of their first reports
	index  map[string]int
	stalls []Stall
}

// NewRecorder returns one that adds each hold, but no admission, to a count that others may share.
func NewRecorder(made *atomic.Int64) *Recorder { return &Recorder{made: made, index: map[string]int{}} }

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
	r.index[h.ID] = len(r.holds)
	r.holds = append(r.holds, h)
	if !h.Admission {
		r.made.Add(1)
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
