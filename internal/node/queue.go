package node

import (
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/scripts"
)

// Costs are roughly what a server spends, in units of one SET.
const (
	// batchCost keeps a batch to a few milliseconds, which is the longest that a renewal
	// has to wait for one.
	batchCost = 1024
	// spareCost is what each priority gets of a batch that those before it have filled.
	spareCost   = batchCost / 8
	scriptCost  = 4
	inspectCost = 32 // it lists every holder
	// Each costlyKey bytes of a key make its request cost as much again.
	costlyKey = 256
)

// entry is a request on its way to one server.
type entry struct {
	*Request
	// told marks a release that was answered Unknown, and is being sent again.
	told bool
	// of is the backlog that waits for it, if there is one.
	of *backlog
}

func (e entry) cost() int {
	cost := scriptCost
	if _, inspects := e.Call.(scripts.Inspect); inspects {
		cost = inspectCost
	} else if transport.IsPlain(e.Args) || transport.Mergeable(e.Call) {
		cost = 1
	}
	return cost * (1 + len(e.Key)/costlyKey)
}

// backlog is the requests about one key, oldest first.
type backlog struct {
	key      string
	entries  []entry
	counts   [priorities]int // of the entries
	inFlight bool            // a batch has earlier ones, so these must wait

	prev, next *backlog // in a ring, or nil
	first      [1]entry // room for the usual case
}

// priority is that of the backlog's most pressing entry. An empty one has none.
func (b *backlog) priority() int {
	for priority, count := range b.counts {
		if count > 0 {
			return priority
		}
	}
	return priorities
}

// queue hands out a server's requests in batches. Requests about one key leave in the
// order in which they came, and never while an earlier one is in flight. Keys take
// turns, and each has the priority of its most pressing request.
type queue struct {
	// express stands in for all the rest while there is one lane and everything fits in its
	// next batch. Nothing can then overtake, and sorting by key would only cost time.
	express     []entry
	expressCost int

	byKey map[string]*backlog
	// Each backlog that could leave now is in one of the rings that these head.
	rings [priorities]backlog
	len   int
	spare []*backlog
	peak  int // of len(byKey)
}

func (q *queue) init() {
	q.byKey = make(map[string]*backlog)
	for i := range q.rings {
		ring := &q.rings[i]
		ring.prev, ring.next = ring, ring
	}
}

// ready reports whether any request could leave now.
func (q *queue) ready() bool {
	for i := range q.rings {
		if q.rings[i].next != &q.rings[i] {
			return true
		}
	}
	return len(q.express) > 0
}

// push adds an entry. oneLane says that batches leave one at a time.
func (q *queue) push(e entry, oneLane bool) {
	q.len++
	q.express, q.expressCost = append(q.express, e), q.expressCost+e.cost()
	if !oneLane || len(q.byKey) > 0 || q.expressCost > batchCost {
		q.sortExpress()
	}
}

func (q *queue) sortExpress() {
	for _, e := range q.express {
		q.sort(e)
	}
	q.express, q.expressCost = empty(q.express), 0
}

func (q *queue) sort(e entry) {
	b := q.byKey[e.Key]
	if b == nil {
		b = q.newBacklog(e.Key)
	}
	was := b.priority()
	b.entries = append(b.entries, e)
	b.counts[e.Kind.priority()]++
	if !b.inFlight && b.priority() < was {
		q.enlist(b)
	}
}

// take appends the next batch, which must later be passed to done. It leaves out the
// entries that admit refuses.
func (q *queue) take(batch []entry, oneLane bool, admit func(entry) bool) []entry {
	if !oneLane {
		q.sortExpress()
	}
	for _, e := range q.express {
		if admit(e) {
			batch = append(batch, e)
		}
	}
	q.len -= len(q.express)
	q.express, q.expressCost = empty(q.express), 0

	budget := batchCost
	for i := range q.rings {
		batch, budget = q.takeFrom(&q.rings[i], batch, max(budget, spareCost), admit)
	}
	return batch
}

func (q *queue) takeFrom(ring *backlog, batch []entry, budget int, admit func(entry) bool) ([]entry, int) {
	for budget > 0 && ring.next != ring {
		b := ring.next
		b.unlink()
		for budget > 0 && len(b.entries) > 0 {
			e := q.pop(b)
			if !admit(e) {
				continue
			}
			if !b.inFlight {
				b.inFlight, e.of = true, b
			}
			batch, budget = append(batch, e), budget-e.cost()
		}
		if !b.inFlight {
			q.forget(b)
		}
	}
	return batch, budget
}

// done lets the requests that waited for a batch leave.
func (q *queue) done(batch []entry) {
	for _, e := range batch {
		if e.of == nil {
			continue
		}
		e.of.inFlight = false
		if len(e.of.entries) > 0 {
			q.enlist(e.of)
		} else {
			q.forget(e.of)
		}
	}
}

// drain empties the queue, and appends what it had.
func (q *queue) drain(all []entry) []entry {
	q.sortExpress()
	for _, b := range q.byKey {
		for len(b.entries) > 0 {
			all = append(all, q.pop(b))
		}
		b.unlink()
		if !b.inFlight {
			q.forget(b)
		}
	}
	return all
}

func (q *queue) pop(b *backlog) entry {
	e := b.entries[0]
	b.entries[0], b.entries = entry{}, b.entries[1:]
	b.counts[e.Kind.priority()]--
	q.len--
	return e
}

// enlist puts a backlog at the end of the ring in which it belongs.
func (q *queue) enlist(b *backlog) {
	b.unlink()
	ring := &q.rings[b.priority()]
	b.prev, b.next = ring.prev, ring
	b.prev.next, ring.prev = b, b
}

func (b *backlog) unlink() {
	if b.next != nil {
		b.prev.next, b.next.prev = b.next, b.prev
		b.prev, b.next = nil, nil
	}
}

func (q *queue) newBacklog(key string) (b *backlog) {
	if last := len(q.spare) - 1; last >= 0 {
		b, q.spare = q.spare[last], q.spare[:last]
	} else {
		b = new(backlog)
	}
	b.key, b.entries = key, b.first[:0]
	q.byKey[key] = b
	q.peak = max(q.peak, len(q.byKey))
	return b
}

func (q *queue) forget(b *backlog) {
	delete(q.byKey, b.key)
	if len(q.spare) < batchCost {
		*b = backlog{}
		q.spare = append(q.spare, b)
	}
	if len(q.byKey) == 0 && q.peak > 4*batchCost { // a map never gives memory back
		q.byKey, q.peak = make(map[string]*backlog), 0
	}
}
