package testbed

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ClusterArgs returns the arguments for a member of a Cluster that is to suffer faults. Unlike a
// default Cluster, it goes on serving its other slots while a shard is down.
func ClusterArgs(nodeTimeout time.Duration) []string {
	return append([]string{
		"--cluster-enabled", "yes",
		"--cluster-node-timeout", strconv.FormatInt(nodeTimeout.Milliseconds(), 10),
		"--cluster-require-full-coverage", "no",
		"--cluster-allow-replica-migration", "no",
		"--cluster-replica-validity-factor", "0", // a replica may be promoted however far it lags
		"--repl-ping-replica-period", "1", // CLUSTER SLOTS omits a replica that has been sent nothing
	}, SyncAtOnce...)
}

// Cluster is a Redis Cluster. It knows its servers by their indexes, in the order in which it was given them.
type Cluster struct {
	members    []member
	shardCount int
}

type member struct {
	Server
	id, busPort string
	shard       int
}

// FormCluster makes a Cluster of new servers, and returns once it has settled. Server i belongs to
// shard i%shardCount, and the first of each shard is its primary. The shards have equal ranges of slots.
// Redis refuses writes for a member's first 2 s, so that is how long it takes.
func FormCluster(ctx context.Context, servers []Server, shardCount int) (*Cluster, error) {
	for i, s := range servers {
		commands := s.Admin().Pipeline()
		// Equal epochs would have to be told apart by gossip, which takes seconds.
		commands.Do(ctx, "cluster", "set-config-epoch", i+1)
		if i < shardCount {
			slots := EqualShare(i, shardCount)
			commands.ClusterAddSlotsRange(ctx, slots.From, slots.To)
		}
		if _, err := commands.Exec(ctx); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Announced(), err)
		}
	}
	c := new(Cluster)
	return c, c.addShards(ctx, servers, shardCount)
}

// AddShard adds a primary without slots and its replicas, and returns once the Cluster has settled.
func (c *Cluster) AddShard(ctx context.Context, servers []Server) error {
	return c.addShards(ctx, servers, 1)
}

func (c *Cluster) addShards(ctx context.Context, servers []Server, count int) error {
	first := len(c.members)
	for i, s := range servers {
		self, err := ownEntry(ctx, s)
		if err != nil {
			return err
		}
		m := member{s, self.id, self.busPort, c.shardCount + i%count}
		if err := m.meet(ctx, c.members); err != nil {
			return err
		}
		c.members = append(c.members, m)
	}
	c.shardCount += count
	err := Together(len(servers)-count, func(i int) error { return c.attach(ctx, first+count+i, first+i%count) })
	if err != nil {
		return err
	}
	return Await(ctx, "the Cluster to form", func(ctx context.Context) error {
		_, err := c.Settled(ctx)
		return err
	})
}

// meet has a member exchange its state with others at once. Gossip would take seconds.
func (m member) meet(ctx context.Context, others []member) error {
	commands := m.Admin().Pipeline()
	for _, other := range others {
		host, port := hostPort(other.Announced())
		commands.Do(ctx, "cluster", "meet", host, port, other.busPort)
	}
	_, err := commands.Exec(ctx)
	return err
}

// attach makes a member a replica. It tells the others once the replica has been sent
// something, as their CLUSTER SLOTS omits it until they hear of that.
func (c *Cluster) attach(ctx context.Context, replica, primary int) error {
	r, p := c.members[replica], c.members[primary]
	err := Await(ctx, "a replica to meet its primary", func(ctx context.Context) error {
		return r.Admin().ClusterReplicate(ctx, p.id).Err()
	})
	if err != nil {
		return err
	}
	if err := awaitOffset(ctx, p, 1, []Server{r}); err != nil {
		return err
	}
	return r.meet(ctx, slices.Concat(c.members[:replica], c.members[replica+1:]))
}

// ID returns the name by which the members know a server.
func (c *Cluster) ID(server int) string { return c.members[server].id }

// Shards returns what the first server believes. A shard keeps its place in the list through failovers.
func (c *Cluster) Shards(ctx context.Context) ([]Shard, error) {
	v, err := c.viewOf(ctx, 0)
	return v.shards, err
}

// Settled is Shards, but fails unless all members agree, have no doubts about each other, and serve,
// and every replica is in sync.
func (c *Cluster) Settled(ctx context.Context) ([]Shard, error) {
	var agreed view
	for i, m := range c.members {
		v, err := c.viewOf(ctx, i)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			agreed = v
		}
		if len(v.doubts) > 0 {
			return nil, fmt.Errorf("server %d has doubts about the servers %v", i, v.doubts)
		}
		if !reflect.DeepEqual(v, agreed) {
			return nil, fmt.Errorf("server 0 sees %+v, and server %d sees %+v", agreed, i, v)
		}
		info, err := m.Admin().ClusterInfo(ctx).Result()
		if err != nil {
			return nil, err
		}
		if !strings.Contains(info, "cluster_state:ok") || !strings.Contains(info, fmt.Sprint("cluster_slots_ok:", SlotCount)) {
			return nil, fmt.Errorf("server %d takes the Cluster to be down, or some slots to be unserved", i)
		}
	}
	for _, shard := range agreed.shards {
		if err := CheckInSync(ctx, c.members[shard.Primary], Pick(c.members, shard.Replicas...)...); err != nil {
			return nil, err
		}
	}
	return agreed.shards, nil
}
