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

	mu      sync.Mutex
	known   reign.Reign
	met     bool      // a server has answered, so we know whether it is a Cluster's
	inquiry *inquiry  // the latest, ended or not
	sought  time.Time // see seekOldPrimary
	// former is a connection to a primary that the node's address no longer leads to.
	former *link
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

// inherit dates a promoted server's reign by the one before it, if a follower proves that it may.
func (h *history) inherit(rules reign.Rules, promoted, follower *Info) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if heir, proved := rules.Inherit(h.known, &promoted.Report, &follower.Report); proved && heir.Number == promoted.Reign.Number {
		h.known = heir
		h.version.Add(1)
	}
}

// meet reports whether a server had answered before.
func (h *history) meet(answered bool) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	met := h.met
	h.met = met || answered
	return met
}

// keepFormer keeps a connection for Recall, and returns the one that it no longer needs, if any.
// After a time it calls drop on the one that it has kept.
func (h *history) keepFormer(l *link, d time.Duration, drop func(*link)) (spare *link) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.former != nil && h.former.info.Process == l.info.Process {
		return l
	}
	spare, h.former = h.former, l
	l.expiry = time.AfterFunc(d, func() {
		if l := h.takeFormer(l.info.Process); l != nil {
			drop(l)
		}
	})
	return spare
}

// takeFormer returns the kept connection if it leads to this process, or to any if that is empty.
func (h *history) takeFormer(process string) *link {
	h.mu.Lock()
	defer h.mu.Unlock()
	l := h.former
	if l == nil || (process != "" && l.info.Process != process) {
		return nil
	}
	h.former = nil
	l.expiry.Stop()
	return l
}
