package watchdog

import "time"

type entry[L any] struct {
	lease L
	due   time.Duration // from the start of its timetable or watchdog
}

// byDue is a [container/heap.Interface] that has the earliest entry on top.
type byDue[L any] struct {
	entries []entry[L]
	moved   func(lease L, to int) // may be nil
}

func (h *byDue[L]) Len() int           { return len(h.entries) }
func (h *byDue[L]) Less(i, j int) bool { return h.entries[i].due < h.entries[j].due }
func (h *byDue[L]) Push(x any)         { h.entries = append(h.entries, x.(entry[L])) }

func (h *byDue[L]) Swap(i, j int) {
	e := h.entries
	e[i], e[j] = e[j], e[i]
	if h.moved != nil {
		h.moved(e[i].lease, i)
		h.moved(e[j].lease, j)
	}
}

// Pop returns nothing, as an entry would cost an allocation. Read the top first.
func (h *byDue[L]) Pop() any {
	last := len(h.entries) - 1
	h.entries[last], h.entries = entry[L]{}, h.entries[:last]
	return nil
}
