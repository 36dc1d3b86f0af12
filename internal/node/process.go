package node

import (
	"math"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
)

const (
	forever = time.Duration(math.MaxInt64 / 2)
	// maxReigns bounds the earlier reigns that are remembered for a server.
	maxReigns = 8
	// witnessWithin is how lately a client must have heard from one primary to know that the
	// next one's promotion is recent.
	witnessWithin = 5 * time.Second
)

// Reign names one process's time as a shard's primary. A restart or a promotion starts another.
type Reign uint64

func newReign(shard int, number uint32) Reign { return Reign(shard)<<32 | Reign(number) }

// Precedes reports whether r was replaced, at once or in the end, by other.
func (r Reign) Precedes(other Reign) bool { return r>>32 == other>>32 && r < other }

// Process is what is known of the Redis process that answers for a shard. It never changes.
type Process struct {
	*transport.Info
	Reign Reign
	// Since is a time by which its reign is sure to have begun. It is zero if that is unknown,
	// or if it has forgotten nothing.
	Since time.Time
	// HadPast is set if others may have granted locks in its place: this client saw one, or it
	// says that it was promoted.
	HadPast bool
	// Witnessed is set if this client saw the reign begin, and so knows that it is recent.
	Witnessed bool
	// WitnessedSettling is the same for the change that SettledBy dates.
	WitnessedSettling bool

	started, upBy, promotedBy time.Time
	durable                   bool
}

// Age returns how long the reign had lasted at a time, give or take a second. Where INFO
// is denied it counts as very old, so that locks work all the same.
func (p *Process) Age(at time.Time) time.Duration {
	age := forever
	if p.HasUptime && !p.durable {
		age = at.Sub(p.started)
	}
	if !p.promotedBy.IsZero() {
		age = min(age, at.Sub(p.promotedBy))
	}
	return age
}

// newProcess dates a process by its own figures. durable says that a restart loses nothing.
func newProcess(info *transport.Info, durable bool) *Process {
	p := &Process{Info: info, promotedBy: info.PromotedBy, HadPast: info.Promotion != "", durable: durable}
	if info.HasUptime {
		p.started = info.Seen.Add(-info.Uptime)
		p.upBy = info.Seen.Add(-max(info.Uptime-time.Second, 0))
	}
	p.date()
	return p
}

func (p *Process) date() {
	p.Since = later(p.promotedBy, p.SettledBy)
	if !p.durable {
		p.Since = later(p.Since, p.upBy)
	}
}

// startedAfter allows for the rounding of both uptimes, and for a reply that was slow.
func (p *Process) startedAfter(other *Process) bool { return p.upBy.Sub(other.upBy) > 3*time.Second }

// continues reports whether p is a later reading of a known reign.
func (p *Process) continues(known *Process) bool {
	// Some servers have no run_id. And a server forgets its promotion after an hour without replicas.
	return p.ID == known.ID && (p.ID != "" || !p.startedAfter(known)) && (p.Promotion == known.Promotion || p.Promotion == "")
}

func (p *Process) inherit(known *Process) {
	p.Reign, p.HadPast, p.Witnessed, p.promotedBy = known.Reign, known.HadPast, known.Witnessed, known.promotedBy
	if p.SettledBy.Equal(known.SettledBy) {
		p.WitnessedSettling = known.WitnessedSettling
	}
	if p.ID != "" && !p.startedAfter(known) && known.started.Before(p.started) {
		p.started = known.started
	}
	if p.ID != "" && !p.startedAfter(known) && known.upBy.Before(p.upBy) {
		p.upBy = known.upBy
	}
	p.date()
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// meet records which process answers for the server now, in the light of those before it.
func (s *Server) meet(info *transport.Info) *Process {
	p := newProcess(info, s.node.set.Durable)
	s.mu.Lock()
	before := s.Process()
	// The newest first, as a process that is promoted again keeps its ID.
	at := slices.IndexFunc(s.reigns, p.continues)
	watching := before != nil && (s.health.failing() || p.Seen.Sub(before.Seen) < witnessWithin)
	p.WitnessedSettling = watching
	if at >= 0 {
		p.inherit(s.reigns[at])
		s.reigns[at] = p
	} else {
		s.reignsMet++
		p.Reign = newReign(s.shard, s.reignsMet)
		if info.Stray { // any two may be different shards
			p.Reign = newReign(int(s.reignsMet), 0)
		} else if p.HasUptime && (info.Heir || (before != nil && before.HasUptime)) {
			p.HadPast = p.HadPast || (!p.durable && !p.Pastless)
			p.Witnessed = watching
		}
		s.reigns = slices.Insert(s.reigns[:min(len(s.reigns), maxReigns-1)], 0, p)
	}
	s.process.Store(p)
	s.mu.Unlock()

	changed := before == nil || (before.Reign != p.Reign && !info.Stray)
	if changed || (before.Replica != p.Replica && !info.Stray) {
		s.introduce(p, changed && before != nil)
	}
	if changed && p.HadPast {
		s.node.set.announce()
	}
	return p
}

// introduce logs what is wrong with a process that is new to us.
func (s *Server) introduce(p *Process, replaces bool) {
	n, log := s.node, s.node.set.Log
	if replaces {
		log.Warn("redlock: node has restarted or failed over", "node", n.Name())
	}
	switch {
	case !p.HasUptime:
		log.Warn("redlock: INFO is denied or gives no uptime, so the restart rule cannot protect this node", "node", n.Name())
	case p.Replica:
		log.Warn("redlock: node is a replica, and has no vote", "node", n.Name())
	case p.Evicts:
		log.Warn("redlock: node can evict locks; set maxmemory-policy to noeviction", "node", n.Name())
	}
	for _, other := range n.set.Nodes {
		if other != n && p.ID != "" && slices.ContainsFunc(other.made(), func(s *Server) bool {
			known := s.Process()
			return known != nil && known.ID == p.ID
		}) {
			log.Warn("redlock: two nodes are the same server, and have one vote", "node", n.Name(), "other", other.Name())
		}
	}
}
