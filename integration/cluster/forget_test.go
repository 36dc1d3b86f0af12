package cluster

import (
	"context"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// These tests have default options, and a holder that cannot put back what a shard forgets.

// linked returns a client with no option set, and its network.
func linked(t *testing.T, cluster *rig.Cluster) (*redlock.Client, rig.Links) {
	client, links := cluster.LinkedClient()
	return rig.New(t, []redis.UniversalClient{client}), links
}

// requireSuccession has a rival wait for a lock's name, and fails if it gets it before the holder was told of the loss.
func requireSuccession(t *testing.T, lock *redlock.Lock, rival *redlock.Client, name string) {
	t.Helper()
	mustLock(t, rival, name)
	require.ErrorIs(t, context.Cause(lock.Context()), redlock.ErrLost, "two holders, for another %v", time.Until(lock.Until()))
}

// wrapped is an application's own type around a client.
type wrapped struct{ *redis.ClusterClient }

func TestShardThatRestartsUnderACutOffHolderAdmitsNoSecond(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	shard, other := cluster.Shards[0], cluster.Shards[1]
	running := func(c *redlock.Client, on *rig.Shard) *redlock.Client {
		require.NoError(t, mustLock(t, c, on.Name("warm-up")).Unlock(t.Context()))
		return c
	}
	type contest struct {
		rival *redlock.Client
		moves bool
		name  string
		lock  *redlock.Lock
	}
	contests := map[string]*contest{
		"the rival has used only another shard": {rival: running(connect(t, cluster, nil), other)},
		"the rival wraps its client":            {rival: running(rig.New(t, []redis.UniversalClient{wrapped{cluster.Client()}}), shard)},
		"the rival is new":                      {rival: rig.Open(t, []string{other.Addr()})},

		"the slot moves, and the rival has used its old shard": {moves: true, rival: running(connect(t, cluster, nil), shard)},
		"the slot moves, and the rival has used its new shard": {moves: true, rival: running(connect(t, cluster, nil), other)},
		"the slot moves, and the rival is new":                 {moves: true, rival: rig.Open(t, []string{other.Addr()})},
	}
	holder, links := linked(t, cluster)
	names := shard.Names("held", len(contests))
	for _, c := range contests {
		c.name, names = names[0], names[1:]
		c.lock = mustLock(t, holder, c.name, longTTL)
	}

	links.Cut()
	shard.Primary.Restart()
	cluster.AwaitSettled()
	for _, c := range contests {
		if c.moves {
			cluster.BeginMove(c.name, other).Finish()
		}
	}

	together(t, contests, func(t *testing.T, c *contest) {
		require.NoError(t, context.Cause(c.lock.Context()), "the scene took too long to set")
		requireSuccession(t, c.lock, c.rival, c.name)
	})
}

func TestSlotThatLeavesAPromotedShardTakesItsGraceAlong(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1})
	shard, to := cluster.Shards[0], cluster.Shards[1]
	holder, links := linked(t, cluster)
	shard.CutReplication()
	name := shard.Name("held")
	lock := mustLock(t, holder, name, longTTL)

	links.Cut()
	shard.Primary.Kill()
	shard.Takeover()
	for _, n := range cluster.Primaries() {
		awaitPrimary(t, n, shard.Addr())
	}
	cluster.BeginMove(name, to).Finish()

	requireSuccession(t, lock, connect(t, cluster, nil), name)
}

func TestOldPrimaryThatKeepsItsClientsAdmitsNoSecondHolder(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1, NodeTimeout: time.Minute})
	shard, old := cluster.Shards[0], cluster.Shards[0].Primary
	names := shard.Names("held", 4)
	stranded, links := linked(t, cluster)
	follower, rival := connect(t, cluster, nil), connect(t, cluster, nil)
	shard.CutReplication()
	lost, kept := mustLock(t, stranded, names[0]), mustLock(t, follower, names[1])

	links[1:].Cut() // all but the old primary
	shard.Depose()

	// This one's only seed is the old primary, whose map of the slots is out of date.
	misled := rig.Open(t, []string{old.Addr()})
	together(t, map[string]func(*testing.T){
		"a holder on its side is told in time": func(t *testing.T) { requireSuccession(t, lost, rival, names[0]) },
		"a client that starts there is led away": func(t *testing.T) {
			time.Sleep(3 * time.Second) // until the other primaries' last word for it is too old
			mustLock(t, misled, names[2])
			assert.NotEmpty(t, shard.Primary.Get(names[2]))
		},
	}, func(t *testing.T, check func(*testing.T)) { check(t) })

	assert.ErrorIs(t, refusal(t, stranded, names[3]), redlock.ErrNoQuorum)
	assert.NoError(t, kept.Extend(t.Context()), "a holder that reaches the other primaries moves")
	assert.ErrorIs(t, refusal(t, rival, names[1]), redlock.ErrTaken)
	assert.NoError(t, old.Admin.Set(t.Context(), names[3], "it still takes writes", 0).Err())
}

// An old primary that restarts shows no replica. If it cannot reach its peers it does not hear of
// its successor either, and Redis lets it serve for a node time-out.
func TestShardThatShowsNoReplicaGrantsNothingUntilItsPeersHaveNamedIt(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{})
	shard, peers := cluster.Shards[0], cluster.Primaries()[1:]
	shard.Primary.Restart()
	cluster.AwaitSettled()
	cluster.Nodes().Do("config", "set", "cluster-node-timeout", "600000")
	peers.Freeze()

	c := rig.Open(t, []string{shard.Addr()}, redlock.WithHorizon(2*time.Second))
	_, err := c.Lock(within(t, 8*time.Second), shard.Name("held"))
	require.ErrorContains(t, err, "may be an old primary")

	peers.Thaw()
	mustLock(t, c, shard.Name("held"))
}
