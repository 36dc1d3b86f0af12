package transport

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/reign"
)

// history is what all the connections to one shard know of its primaries.
type history struct {
	// answer is the latest inquiry that has ended.
	answer atomic.Pointer[inquiry]
	// version counts what was found out in the background, after which a reading is dated again.
	version atomic.Uint64
	// answered is set once a server has, so that we know whether it is a Cluster's.
	answered atomic.Bool
	// former is a connection to a primary that the node's address no longer leads to.
	former atomic.Pointer[link]

	mu      sync.Mutex
	known   reign.Reign
	inquiry *inquiry  // the latest, if it is under way
	sought  time.Time // see seekOldPrimary
}

func (e *endpoint) historyOf(shard int) *history {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.histories[shard] == nil {
		e.histories[shard] = new(history)
	}
	return e.histories[shard]
}

// next returns the reign that a reading shows, and keeps it unless it is pending.
func (h *history) next(rules reign.Rules, said *reign.Report, vouch reign.Vouch, wasDown bool) (_ reign.Reign, isNew bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := rules.Next(&h.known, said, vouch, wasDown)
	if r.Pending {
		return r, false
	}
	isNew = r.Number != h.known.Number
	h.known = r
	return r, isNew
}

// evicted returns the count of evictions that any connection has last seen.
func (h *history) evicted() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.known.Evicted
}

// inherit dates a promoted server's reign by the one before it, if a follower proves that it may.
func (h *history) inherit(rules reign.Rules, promoted, follower *Info) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if inherited, proved := rules.Inherit(h.known, &promoted.Report, &follower.Report); proved && inherited.Number == promoted.Reign.Number {
		h.known = inherited
		h.version.Add(1)
	}
}
