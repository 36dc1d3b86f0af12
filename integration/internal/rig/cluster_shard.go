package rig

import (
	"context"
	"slices"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// Shard is a primary and its replicas. Each failover updates both fields, and
// puts the old primary last among the replicas, whether or not it is running.
type Shard struct {
	Primary  *Node
	Replicas Set

	cluster *Cluster
}

// Addr returns the address at which a client reaches the primary.
func (s *Shard) Addr() string { return s.Primary.announced }

// Nodes returns the primary and then the replicas.
func (s *Shard) Nodes() Set { return append(Set{s.Primary}, s.Replicas...) }

// CutReplication keeps the replicas from hearing of any write until the next
// promotion. They stay members of the Cluster, and can be promoted.
func (s *Shard) CutReplication() {
	s.cluster.t.Helper()
	s.Replicas.Do("config", "set", "masteruser", "nobody", "masterauth", "wrong")
	s.Replicas.Do("client", "kill", "type", "master")
	Eventually(s.cluster.t, "the primary to lose its replicas", func() bool { return s.Primary.Stat("connected_slaves") == 0 })
}

// Failover is a planned failover: the primary holds back writes until the replica
// has caught up. It returns when the promotion was seen.
func (s *Shard) Failover() time.Time {
	s.cluster.t.Helper()
	ask := func(ctx context.Context) error { return s.Replicas[0].Admin.ClusterFailover(ctx).Err() }
	promoted, err := testbed.Failover(context.Background(), s.Replicas.servers(), ask)
	require.NoError(s.cluster.t, err)
	return s.notePromotion(promoted)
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
			n.Do("cluster", "forget", c.id(old))
		}
	}
	old.Do("cluster", "forget", c.id(next))
	return s.Takeover()
}

// AwaitPromotion waits for the Cluster to replace a primary that is frozen or dead,
// which takes a majority of the primaries. It returns when the promotion was seen.
func (s *Shard) AwaitPromotion() time.Time {
	s.cluster.t.Helper()
	promoted, err := testbed.AwaitSuccessor(context.Background(), s.Replicas.servers())
	require.NoError(s.cluster.t, err)
	return s.notePromotion(promoted)
}

// notePromotion swaps the roles, lets the other replicas follow again, and returns when it was called.
func (s *Shard) notePromotion(promoted int) time.Time {
	s.cluster.t.Helper()
	seen := time.Now()
	s.Replicas.Do("config", "set", "masteruser", "", "masterauth", s.cluster.config.Password) // undoes CutReplication
	old := s.Primary
	s.Primary = s.Replicas[promoted]
	s.Replicas = slices.Concat(s.Replicas[:promoted], s.Replicas[promoted+1:], Set{old})
	return seen
}
