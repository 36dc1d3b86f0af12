package node

import (
	"slices"

	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/transport"
)

// Process is what is known of the Redis process that answers for a shard. It never changes.
type Process = transport.Info

// setProcess records which process answers for the server now.
func (s *Server) setProcess(p *Process) {
	before := s.process.Swap(p)
	changed := before == nil || !before.SameReign(p) || before.Reign.Pending != p.Reign.Pending
	if changed || before.Replica != p.Replica {
		s.logProblems(p, before)
	}
	if changed && before != nil && !p.Replica {
		pause.Signal(s.node.set.news)
	}
}

// logProblems logs what is wrong with a reign that is new to us.
func (s *Server) logProblems(p, before *Process) {
	n, log, need := s.node, s.node.set.Log, s.node.set.Need
	now := n.set.Now()
	switch {
	case p.Replica:
		log.Warn("redlock: node is a replica, and has no vote", "node", n.Name())
	case p.Reign.Pending:
	case need.Doubt(&p.Reign, now) != nil:
		log.Warn("redlock: node has no vote", "node", n.Name(), "reason", need.Doubt(&p.Reign, now))
	// A cache that keeps evicting would fill the log.
	case need.InGrace(&p.Reign, now) && (before == nil || before.Process != p.Process || !need.InGrace(&before.Reign, now) || before.Reign.Pending):
		log.Warn("redlock: node is in its grace", "node", n.Name(), "reason", need.Bar(&p.Reign, now))
	}
	if before != nil && before.Process == p.Process {
		return
	}
	if p.Evicts {
		log.Warn("redlock: node can evict keys, which pauses new locks; set maxmemory-policy to noeviction", "node", n.Name())
	}
	for _, other := range n.set.Nodes {
		if other != n && p.Process != "" && slices.ContainsFunc(other.knownServers(), func(s *Server) bool {
			known := s.Process()
			return known != nil && known.Process == p.Process
		}) {
			log.Warn("redlock: two nodes are the same server, and have one vote", "node", n.Name(), "other", other.Name())
		}
	}
}
