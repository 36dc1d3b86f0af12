package node

import (
	"slices"
	"sync"
	"time"
)

// A Cluster's slot may have come from a shard that has forgotten a lock. So when the client learns
// who owns a slot, it asks every shard who it is, and the slot takes the youngest of their reigns.

// censusEvery is how often the question is repeated while its answer holds a request up.
const censusEvery = 500 * time.Millisecond

// census is one such question to all the shards of a node.
type census struct{ asked, youngest time.Time }

// slotSince returns the time from which the grace of a key's slot is counted, and whether a census
// has settled that. No reign that began after the slot's owner was learned can have had the slot.
func (n *Node) slotSince(key string) (_ time.Time, settled bool) {
	learned, c := n.OwnerLearned(key), n.census.Load()
	switch {
	case learned.IsZero():
		return learned, true
	case c == nil || c.asked.Before(learned):
		return learned, false
	case c.youngest.Before(learned):
		return c.youngest, true
	default:
		return learned, true
	}
}

// settleSlot sees to it that a request finds its slot's grace no longer than it has to be.
func (l *lane) settleSlot(e entry, now time.Time) {
	n := l.server.node
	switch since, settled := n.slotSince(e.Key); {
	case now.Sub(since) >= e.Need.Grace+e.Need.Memory:
	case !settled:
		l.Untimed(func() {
			n.censusMu.Lock()
			defer n.censusMu.Unlock()
			if _, settled := n.slotSince(e.Key); !settled {
				n.takeCensus()
			}
		})
	// A shard that was silent may answer by now, or its failover may have turned out to have lost nothing.
	case now.Sub(n.census.Load().asked) > censusEvery && n.censusMu.TryLock():
		go func() {
			defer n.censusMu.Unlock()
			n.takeCensus()
		}()
	}
}

// forKey returns a process as it is for one request's key.
func (n *Node) forKey(p *Process, e entry) *Process {
	if p == nil || !p.Cluster || e.Need == nil {
		return p
	}
	since, _ := n.slotSince(e.Key)
	if e.Sent.Sub(since) >= e.Need.Grace+e.Need.Memory {
		return p
	}
	young := *p
	young.Reign = p.Reign.WithSlot(since)
	return &young
}

// takeCensus needs n.censusMu. A shard that does not answer may have just begun a reign.
func (n *Node) takeCensus() {
	c, shards := &census{asked: time.Now()}, n.Shards()
	processes := make([]*Process, len(shards))
	var questions sync.WaitGroup
	for i, shard := range shards {
		if s := n.Shard(shard); s.Up() {
			questions.Go(func() { processes[i], _, _ = s.Check(n.set.ctx) }) // nil after an error
		}
	}
	questions.Wait()
	for i, s := range n.knownServers() { // one that has given away its last slot can no longer be asked
		if p := s.Process(); !slices.Contains(shards, i) && isDated(p) {
			processes = append(processes, p)
		}
	}
	for _, p := range processes {
		since := c.asked
		if isDated(p) {
			since = p.Reign.Since()
		}
		if since.After(c.youngest) {
			c.youngest = since
		}
	}
	n.census.Store(c)
}

func isDated(p *Process) bool { return p != nil && !p.Replica && !p.Reign.Pending }
