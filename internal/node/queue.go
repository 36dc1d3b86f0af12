package node

import (
	"cmp"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/scripts"
)

// Costs are roughly what a server spends, in units of one SET.
const (
	// batchCost keeps a batch to a few milliseconds, as a renewal may have to wait for one.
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
	// notified marks a release that was answered Unknown, and is being sent again.
	notified bool
	// early marks a renewal that left while its own value was yet to be stored.
	early bool
	// detours counts how often a Cluster has turned it away, and detour says how to send it now.
	detours uint8
	detour  transport.Detour
	// number is the order in which the server was given its requests.
	number uint64
	// blocks is the backlog that must wait until this entry's batch has landed, if any.
	blocks *backlog
}

func byNumber(a, b entry) int { return cmp.Compare(a.number, b.number) }

func (e entry) cost() int {
	cost := max(scriptCost, len(e.Args)/4) // a waiters' batched poll has a few arguments for each of many locks
	if transport.IsCheap(e.Call, e.Args) {
		cost = 1
	} else if _, inspects := e.Call.(scripts.Inspect); inspects {
		cost = inspectCost
	}
	return cost * (1 + len(e.Key)/costlyKey)
}

// backlog is the requests of one priority about one key, oldest first.
type backlog struct {
	id       backlogID
	entries  []entry
	inFlight bool     // a batch has earlier ones, so these must wait
	next     *backlog // in its turns
}

type backlogID struct {
	key      string
	priority priority
}

// turns is a list of the backlogs that could leave now.
type turns struct{ first, last *backlog }

func (t *turns) push(b *backlog) {
	if t.first == nil {
		t.first = b
	} else {
		t.last.next = b
	}
	t.last = b
}

func (t *turns) pop() *backlog {
	b := t.first
	t.first, b.next = b.next, nil
	return b
}

// queue hands out a server's requests in batches. The requests of one backlog leave in the
// order in which they came and, unless they are renewals, never while an earlier one is in
// flight. Backlogs of one priority take turns, so that a busy name holds up no other.
type queue struct {
	// express stands in for the backlogs while there is one lane and everything fits in its
	// next batch. Nothing can then overtake, and sorting would only cost time.
	express     []entry
	expressCost int

	backlogs map[backlogID]*backlog // nil while there are none, as a map never shrinks
	turns    [priorities]turns
	acquires int // how many of the entries are
}

// ready reports whether any request could leave now.
func (q *queue) ready() bool {
	for _, t := range q.turns {
		if t.first != nil {
			return true
		}
	}
	return len(q.express) > 0
}

// push adds an entry. oneLane says that batches leave one at a time.
func (q *queue) push(e entry, oneLane bool) {
	q.count(e, 1)
	q.express, q.expressCost = append(q.express, e), q.expressCost+e.cost()
	if !oneLane || q.backlogs != nil || q.expressCost > batchCost {
		q.sortExpress()
	}
}

func (q *queue) sortExpress() {
	for _, e := range q.express {
		id := backlogID{e.Key, e.Kind.priority()}
		b := q.backlogs[id]
		if b == nil {
			if q.backlogs == nil {
				q.backlogs = make(map[backlogID]*backlog)
			}
			b = &backlog{id: id}
			q.backlogs[id] = b
			q.turns[id.priority].push(b)
		}
		b.entries = append(b.entries, e)
	}
	q.express, q.expressCost = empty(q.express), 0
}

// take appends the next batch, which must later be passed to landed. It leaves out the
// entries that admit refuses.
func (q *queue) take(batch []entry, oneLane bool, admit func(*entry) bool) []entry {
	if !oneLane {
		q.sortExpress()
	}
	for i := range q.express {
		e := &q.express[i]
		q.count(*e, -1)
		if admit(e) {
			batch = append(batch, *e)
		}
	}
	q.express, q.expressCost = empty(q.express), 0

	budget := batchCost
	for i := range q.turns {
		budget = max(budget, spareCost)
		for budget > 0 && q.turns[i].first != nil {
			batch, budget = q.takeFrom(q.turns[i].pop(), batch, budget, admit)
		}
	}
	return batch
}

func (q *queue) takeFrom(b *backlog, batch []entry, budget int, admit func(*entry) bool) ([]entry, int) {
	for budget > 0 && len(b.entries) > 0 {
		admitted, e := admit(&b.entries[0]), entry{}
		e, b.entries[0], b.entries = b.entries[0], e, b.entries[1:]
		q.count(e, -1)
		if !admitted {
			continue
		}
		if !b.inFlight && b.id.priority == ordered {
			b.inFlight, e.blocks = true, b
		}
		batch, budget = append(batch, e), budget-e.cost()
	}
	switch {
	case b.inFlight:
	case len(b.entries) > 0:
		q.turns[b.id.priority].push(b)
	default:
		q.forget(b)
	}
	return batch, budget
}

// landed lets the requests that waited for a batch leave.
func (q *queue) landed(batch []entry) {
	for _, e := range batch {
		if b := e.blocks; b != nil && len(b.entries) == 0 {
			q.forget(b)
		} else if b != nil {
			b.inFlight = false
			q.turns[b.id.priority].push(b)
		}
	}
}

// drain empties the queue, and appends what it had.
func (q *queue) drain(all []entry) []entry {
	q.sortExpress()
	for _, b := range q.backlogs {
		all, b.entries = append(all, b.entries...), nil
		if !b.inFlight {
			q.forget(b)
		}
	}
	q.turns, q.acquires = [priorities]turns{}, 0
	return all
}

func (q *queue) forget(b *backlog) {
	delete(q.backlogs, b.id)
	if len(q.backlogs) == 0 {
		q.backlogs = nil
	}
}

func (q *queue) count(e entry, change int) {
	if e.Kind == Acquire {
		q.acquires += change
	}
}
