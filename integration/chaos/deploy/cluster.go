package deploy

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/internal/testbed"
)

const shardCount, nodeTimeout = 3, time.Second

// electionGap is how long after one election a server will not stand in another.
const electionGap = 4 * time.Second

// cluster is the layout of a Redis Cluster. Servers i and i+shardCount make shard i.
type cluster struct {
	*testbed.Cluster
	servers []*nodes.Server

	mu         sync.Mutex
	unfinished *move // what MoveSlots left half done
}

func (d *Deployment) startCluster(ctx context.Context, backend nodes.Backend) error {
	if err := d.openNetwork(ctx, backend); err != nil {
		return err
	}
	if err := d.startMembers(ctx, 2*shardCount, nodes.ClusterMember, testbed.ClusterArgs(nodeTimeout)...); err != nil {
		return err
	}
	formed, err := testbed.FormCluster(ctx, testbed.Servers(d.Servers), shardCount)
	d.layout = &cluster{Cluster: formed, servers: d.Servers}
	return err
}

func (c *cluster) shards(ctx context.Context) ([]Shard, error) { return c.Shards(ctx) }

func (c *cluster) askForFailover(ctx context.Context, s Shard) error {
	return c.servers[s.Replicas[0]].Admin().ClusterFailover(ctx).Err()
}

func (c *cluster) settle(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := testbed.Await(ctx, "the Cluster to settle", c.checkSettled); err != nil || c.unfinished == nil {
		return err
	}
	if err := c.finishMove(ctx, 0); err != nil {
		return fmt.Errorf("finishing a move of slots: %w", err)
	}
	return testbed.Await(ctx, "the Cluster to settle after a move of slots", c.checkSettled)
}

func (c *cluster) checkSettled(ctx context.Context) error {
	shards, err := c.Settled(ctx)
	if err != nil {
		return err
	}
	for _, shard := range shards {
		replica := shard.Replicas[0]
		if slices.ContainsFunc(c.servers[replica].Promotions(), func(t time.Time) bool { return time.Since(t) < electionGap }) {
			return fmt.Errorf("server %d was elected too lately to stand again", replica)
		}
	}
	return nil
}
