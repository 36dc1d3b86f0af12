package deploy

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

const shardCount, slotCount = 3, 16384

// clusterSettings let the other shards serve while one is down, keep each replica in
// its shard, and let it be promoted however far it lags.
const clusterSettings = replicationSettings + `
cluster-node-timeout 1000
cluster-require-full-coverage no
cluster-allow-replica-migration no
cluster-replica-validity-factor 0
`

// electionGap is how long after one election a server will not stand in another.
const electionGap = 4 * time.Second

// cluster is the layout of a Redis Cluster. Servers i and i+shardCount make shard i.
type cluster struct {
	servers []*nodes.Server
	ids     []string // the members' names for each other

	mu         sync.Mutex
	unfinished *move // what MoveSlots left half done
}

func (d *Deployment) startCluster(ctx context.Context, backend nodes.Backend) error {
	if err := d.openNetwork(ctx, backend); err != nil {
		return err
	}
	var err error
	d.Servers, err = startServers(2*shardCount, func() (*nodes.Server, error) {
		return d.network.NewServer(ctx, nodes.ClusterMember, clusterSettings)
	})
	if err != nil {
		return err
	}
	c := &cluster{servers: d.Servers, ids: make([]string, len(d.Servers))}
	d.layout = c
	for i := range c.servers {
		if err := c.enrol(ctx, i); err != nil {
			return err
		}
	}
	return together(shardCount, func(i int) error {
		return await(ctx, "a replica to meet its primary", func(ctx context.Context) error {
			return c.servers[i+shardCount].Admin().ClusterReplicate(ctx, c.ids[i]).Err()
		})
	})
}

// enrol gives a server its slots, and introduces it to those before it. Left to
// gossip, that and telling equal epochs apart would take seconds.
func (c *cluster) enrol(ctx context.Context, i int) error {
	commands := c.servers[i].Admin().Pipeline()
	id := commands.ClusterMyID(ctx)
	commands.Do(ctx, "cluster", "set-config-epoch", i+1)
	if i < shardCount {
		commands.Do(ctx, "cluster", "addslotsrange", i*slotCount/shardCount, (i+1)*slotCount/shardCount-1)
	}
	for _, earlier := range c.servers[:i] {
		host, port := hostPort(earlier)
		commands.ClusterMeet(ctx, host, port)
	}
	_, err := commands.Exec(ctx)
	c.ids[i] = id.Val()
	return err
}

func (c *cluster) shards(ctx context.Context) ([]Shard, error) {
	v, err := c.viewOf(ctx, 0)
	return v.shards, err
}

func (c *cluster) askForFailover(ctx context.Context, s Shard) error {
	return c.servers[s.Replicas[0]].Admin().ClusterFailover(ctx).Err()
}

func (c *cluster) settle(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := await(ctx, "the Cluster to settle", c.checkSettled); err != nil || c.unfinished == nil {
		return err
	}
	if err := c.finishMove(ctx, 0); err != nil {
		return fmt.Errorf("finishing a move of slots: %w", err)
	}
	return await(ctx, "the Cluster to settle after a move of slots", c.checkSettled)
}

func (c *cluster) checkSettled(ctx context.Context) error {
	var agreed view
	for i, s := range c.servers {
		v, err := c.viewOf(ctx, i)
		if err != nil {
			return err
		}
		if i == 0 {
			agreed = v
		}
		if len(v.doubts) > 0 {
			return fmt.Errorf("server %d has doubts about %q", i, v.doubts)
		}
		if !reflect.DeepEqual(v, agreed) {
			return fmt.Errorf("server 0 sees %+v, and server %d sees %+v", agreed, i, v)
		}
		info, err := s.Admin().ClusterInfo(ctx).Result()
		if err != nil {
			return err
		}
		if !strings.Contains(info, "cluster_state:ok") || !strings.Contains(info, fmt.Sprint("cluster_slots_ok:", slotCount)) {
			return fmt.Errorf("server %d takes the Cluster to be down, or some slots to be unserved", i)
		}
	}
	for _, shard := range agreed.shards {
		if err := checkInSync(ctx, c.servers, shard); err != nil {
			return err
		}
		replica := shard.Replicas[0]
		if slices.ContainsFunc(c.servers[replica].Promotions(), func(t time.Time) bool { return time.Since(t) < electionGap }) {
			return fmt.Errorf("server %d was elected too lately to stand again", replica)
		}
	}
	return nil
}
