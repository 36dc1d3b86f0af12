package node

import (
	"slices"
	"sync"

	"github.com/goredlock/go-redlock/scripts"
)

// recall is a renewal on a primary that has been replaced.
type recall struct {
	former *Process
	hold   scripts.Hold
	done   func(kept bool)
}

// recalls has those of one node that have yet to be sent. One goroutine sends them while there are any.
type recalls struct {
	mu      sync.Mutex
	waiting []recall
	sending bool
}

// Recall renews a hold on a process that is no longer the node's primary. It does not block, and
// calls done within a bounded time.
func (n *Node) Recall(former *Process, hold scripts.Hold, done func(kept bool)) {
	r := &n.recalls
	r.mu.Lock()
	defer r.mu.Unlock()
	r.waiting = append(r.waiting, recall{former, hold, done})
	if !r.sending {
		r.sending = true
		go n.sendRecalls()
	}
}

func (n *Node) sendRecalls() {
	for batch := n.recalls.take(); batch != nil; batch = n.recalls.take() {
		holds := make([]scripts.Hold, len(batch))
		for i, r := range batch {
			holds[i] = r.hold
		}
		for i, kept := range n.Endpoint.Recall(n.set.ctx, batch[0].former, holds) {
			batch[i].done(kept)
		}
	}
}

// take returns the next recalls that are for one process, or nil if the sending is over.
func (r *recalls) take() (batch []recall) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.waiting) == 0 {
		r.waiting, r.sending = nil, false
		return nil
	}
	batch = r.waiting[:min(len(r.waiting), batchCost)]
	if other := slices.IndexFunc(batch, func(c recall) bool { return c.former.Process != batch[0].former.Process }); other > 0 {
		batch = batch[:other]
	}
	r.waiting = r.waiting[len(batch):]
	return batch
}
