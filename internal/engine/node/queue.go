package node

import "slices"

const (
	// maxQueuedAcquires bounds a node's queue. The other kinds are bounded by the
	// number of locks that are held, and of callers who wait for an answer.
	maxQueuedAcquires = 1 << 16
	// A batch keeps half of its room for renewals and releases.
	maxBatch         = 1024
	maxBatchAcquires = maxBatch / 2
)

// entry is a request on its way to one node.
type entry struct {
	*Request
	// told marks a release that was answered Unknown and is being sent again.
	told bool
	// first marks the entry with which its trail first came to the node.
	first bool
}

// queue hands out a node's requests in batches. Requests about one key leave in
// the order in which they came, and never while another is in flight.
type queue struct {
	entries  []entry
	acquires int
	passed   map[string]struct{} // scratch for take
}

func (q *queue) push(e entry) {
	q.entries = append(q.entries, e)
	if e.Kind == Acquire {
		q.acquires++
	}
}

// pushFront puts releases that are owed ahead of all else.
func (q *queue) pushFront(releases []entry) {
	q.entries = slices.Insert(q.entries, 0, releases...)
}

// drain empties the queue.
func (q *queue) drain() []entry {
	all := q.entries
	q.entries, q.acquires = nil, 0
	return all
}

// take fills the empty slice batch with what may be sent beside the batches
// that are in flight.
func (q *queue) take(batch []entry, inFlight [][]entry) []entry {
	if len(inFlight) == 0 && len(q.entries) <= maxBatchAcquires {
		batch, q.entries, q.acquires = q.entries, batch, 0
		return batch
	}
	if q.passed == nil {
		q.passed = make(map[string]struct{})
	}
	defer clear(q.passed)
	for _, other := range inFlight {
		for _, e := range other {
			q.passed[e.Key] = struct{}{}
		}
	}
	acquires, others := 0, len(q.entries)-q.acquires
	kept, seen := q.entries[:0], 0
	for _, e := range q.entries {
		if len(batch) == maxBatch || (acquires == maxBatchAcquires && others == 0) {
			break
		}
		seen++
		if e.Kind != Acquire {
			others--
		}
		if _, behind := q.passed[e.Key]; behind || (e.Kind == Acquire && acquires == maxBatchAcquires) {
			q.passed[e.Key] = struct{}{}
			kept = append(kept, e)
			continue
		}
		if e.Kind == Acquire {
			acquires++
		}
		batch = append(batch, e)
	}
	q.entries = slices.Delete(q.entries, len(kept), seen)
	q.acquires -= acquires
	return batch
}
