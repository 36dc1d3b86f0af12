//go:build failovers

package cluster

import (
	"testing"
	"time"

	"github.com/goredlock/go-redlock/integration/internal/campaign"
	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// rotation fails over a Cluster's shards, one after another.
type rotation struct {
	cluster *rig.Cluster
	turn    int
	killed  rig.Set
}

func (r *rotation) next() *rig.Shard {
	r.turn++
	return r.cluster.Shards[r.turn%len(r.cluster.Shards)]
}

func (r *rotation) Failover() { r.next().Failover() }

// Crash makes the replica miss the last grants. On loopback it would hardly ever lag.
func (r *rotation) Crash() {
	shard := r.next()
	shard.CutReplication()
	time.Sleep(time.Second)
	r.killed = rig.Set{shard.Primary}
	shard.Crash()
}

func (r *rotation) Settle() {
	r.killed.Restart()
	r.killed = nil
	r.cluster.AwaitSettled()
}

// The pause that is logged is the longest of any name, and so the failed shard's.
func TestManyFailoversOfAClusterAdmitNoSecondHolder(t *testing.T) {
	// The replica is promoted within the TTL, while the locks that it missed are still valid.
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1, NodeTimeout: time.Second})
	addrs := cluster.Addrs()
	clients := []*redlock.Client{
		connect(t, cluster, addrs),
		connect(t, cluster, addrs[:1]),
		rig.Open(t, addrs[1:2]),
		rig.Open(t, addrs[2:]),
	}
	campaign.Run(t, &rotation{cluster: cluster}, clients, campaign.Count(t))
}
