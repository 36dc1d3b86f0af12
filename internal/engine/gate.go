package engine

import (
	"container/list"
	"sync"
)

// gates queues one client's waiters for each key, so that only the first of them
// talks to the nodes. The client has one place in the nodes' line, and so cannot
// crowd other clients out.
type gates struct {
	mu sync.Mutex
	// byKey has an entry while a bid is through the gate. It is nil until needed.
	byKey map[gateKey]*gate
}

type gateKey struct {
	kind    Kind
	name    string
	several bool
}

type gate struct {
	waiting list.List // of chan int64, which brings the ticket to inherit
	// last is the latest round of a bid at this gate, as the reason for those behind.
	last *round
}

func (g *gates) busy(key gateKey) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, busy := g.byKey[key]
	return busy
}

// enter lets a bid through, or queues it and returns its element, or finds the
// gate full.
func (g *gates) enter(key gateKey, limit int) (queued *list.Element, full bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if _, busy := g.byKey[key]; !busy {
		g.byKey[key] = nil
		return nil, false
	}
	waiting := &g.get(key).waiting
	if 1+waiting.Len() >= limit {
		return nil, true
	}
	return waiting.PushBack(make(chan int64, 1)), false
}

// leave lets the next bid through. One that leaves without the lock hands on its
// ticket: were the oldest always to give up and the next to start at the back, a
// busy client would never reach the front.
func (g *gates) leave(key gateKey, ticket int64) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.pass(key, ticket)
}

// quit takes a queued bid out, and returns the gate's latest round, if any.
func (g *gates) quit(key gateKey, queued *list.Element) *round {
	g.mu.Lock()
	defer g.mu.Unlock()
	gate := g.byKey[key]
	select {
	case ticket := <-queued.Value.(chan int64): // let through just now
		g.pass(key, ticket)
	default:
		gate.waiting.Remove(queued)
	}
	return gate.last
}

// report records the latest round of the bid that is through the gate.
func (g *gates) report(key gateKey, last *round) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.get(key).last = last
}

// latest returns what report recorded, for the bid that is through the gate.
func (g *gates) latest(key gateKey) *round {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.get(key).last
}

// The methods below need g.mu.

func (g *gates) get(key gateKey) *gate {
	if g.byKey[key] == nil {
		g.byKey[key] = &gate{}
	}
	return g.byKey[key]
}

func (g *gates) pass(key gateKey, ticket int64) {
	gate := g.byKey[key]
	if gate == nil || gate.waiting.Len() == 0 {
		delete(g.byKey, key)
		return
	}
	gate.waiting.Remove(gate.waiting.Front()).(chan int64) <- ticket
}
