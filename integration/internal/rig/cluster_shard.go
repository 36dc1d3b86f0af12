package rig

import (
	"slices"
	"time"
)

// Shard is a primary and its replicas. Each failover updates both fields, and
// puts the old primary last among the replicas, whether or not it is running.
type Shard struct {
	Primary  *Node
	Replicas Set

	cluster *Cluster
}

// Addr returns the address at which a client reaches the primary.
func (s *Shard) Addr() string { return s.cluster.members[s.Primary].addr }

// Nodes returns the primary and then the replicas.
func (s *Shard) Nodes() Set { return append(Set{s.Primary}, s.Replicas...) }

// CutReplication keeps the replicas from hearing of any write until the next
// promotion. They stay members of the Cluster, and can be promoted.
func (s *Shard) CutReplication() {
	s.cluster.t.Helper()
	s.Replicas.Do("config", "set", "masteruser", "nobody", "masterauth", "wrong")
	s.Replicas.Do("client", "kill", "type", "master")
	s.cluster.await("the primary to lose its replicas", func() bool { return s.Primary.Stat("connected_slaves") == 0 })
}

// Failover is a planned failover: the primary holds back writes until the replica
// has caught up. It returns when the promotion was seen.
func (s *Shard) Failover() time.Time {
	s.cluster.t.Helper()
	var asked time.Time
	return s.promote(func() {
		// Redis gives up on a planned failover after 5 s, and tells nobody.
		if time.Since(asked) > 6*time.Second {
			s.Replicas[0].Do("cluster", "failover")
			asked = time.Now()
		}
	})
}

// Crash kills the primary and waits for the Cluster to replace it. It returns when
// the promotion was seen. Restart the old primary to have it back as a replica.
func (s *Shard) Crash() time.Time {
	s.cluster.t.Helper()
	s.Primary.Kill()
	return s.AwaitPromotion()
}

// Takeover promotes the replica at once, without the consent of the primary or of
// the other shards. It returns when the promotion was seen.
func (s *Shard) Takeover() time.Time {
	s.cluster.t.Helper()
	s.Replicas[0].Do("cluster", "failover", "takeover")
	return s.AwaitPromotion()
}

// Depose promotes the replica behind the back of the primary, which goes on serving its clients.
// That is how a partition looks until the node time-out has passed, but here it lasts a minute.
// It returns when the promotion was seen.
func (s *Shard) Depose() time.Time {
	c, old, next := s.cluster, s.Primary, s.Replicas[0]
	c.t.Helper()
	s.CutReplication()
	for _, n := range c.Nodes() {
		if !slices.Contains(s.Nodes(), n) {
			n.Do("cluster", "forget", c.members[old].id)
		}
	}
	old.Do("cluster", "forget", c.members[next].id)
	return s.Takeover()
}

// AwaitPromotion waits for the Cluster to replace a primary that is frozen or dead,
// which takes a majority of the primaries. It returns when the promotion was seen.
func (s *Shard) AwaitPromotion() time.Time {
	s.cluster.t.Helper()
	return s.promote(func() {})
}

// promote calls urge until a replica says that it is the primary.
func (s *Shard) promote(urge func()) time.Time {
	s.cluster.t.Helper()
	promoted := -1
	s.cluster.await("a replica's promotion", func() bool {
		promoted = slices.IndexFunc(s.Replicas, func(n *Node) bool { return n.Info("role") == "master" })
		if promoted < 0 {
			urge()
		}
		return promoted >= 0
	})
	seen := time.Now()
	s.Replicas.Do("config", "set", "masteruser", "", "masterauth", s.cluster.config.Password) // undoes CutReplication
	old := s.Primary
	s.Primary = s.Replicas[promoted]
	s.Replicas = slices.Concat(s.Replicas[:promoted], s.Replicas[promoted+1:], Set{old})
	return seen
}
