package node

import (
	"math"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
)

// Process is one run of a Redis server, from its start to its end. It never changes.
type Process struct {
	*transport.Info
	// UpBy is a time by which it is sure to have started. It is zero where INFO is denied.
	UpBy time.Time
}

// newProcess dates a process. known is the last one that answered for its node, or nil.
func newProcess(info *transport.Info, known *Process) *Process {
	p := &Process{Info: info}
	if info.ID == "" {
		return p
	}
	p.UpBy = info.Seen.Add(-max(info.Uptime-time.Second, 0))
	if known != nil && known.ID == info.ID && known.UpBy.Before(p.UpBy) {
		p.UpBy = known.UpBy
	}
	return p
}

// Age returns how long the process had been up at a time, give or take a second. Where
// INFO is denied it counts as very old, so that locks work all the same.
func (p *Process) Age(at time.Time) time.Duration {
	if p.ID == "" {
		return math.MaxInt64 / 2
	}
	return p.Uptime + at.Sub(p.Seen)
}

// meet records which process answers for the node, and logs what is wrong with a new one.
func (n *Node) meet(p *Process) {
	if p == nil || p == n.Process() {
		return
	}
	before, log := n.process.Swap(p), n.set.Log
	if before != nil && (before.ID == p.ID || p.Shard) {
		return
	}
	if before != nil {
		log.Warn("redlock: node has restarted or failed over", "node", n.Name())
	}
	switch {
	case p.ID == "":
		log.Warn("redlock: INFO is denied, so the restart rule cannot protect this node", "node", n.Name())
		return
	case p.Replica:
		log.Warn("redlock: node is a replica, and has no vote", "node", n.Name())
	case p.Evicts:
		log.Warn("redlock: node can evict locks; set maxmemory-policy to noeviction", "node", n.Name())
	}
	for _, other := range n.set.Nodes {
		if known := other.Process(); other != n && known != nil && known.ID == p.ID {
			log.Warn("redlock: two nodes are the same server, and have one vote", "node", n.Name(), "other", other.Name())
		}
	}
}
