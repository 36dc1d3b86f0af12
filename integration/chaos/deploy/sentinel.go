package deploy

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// GroupName is the Sentinels' name for the primary.
const GroupName = "chaos"

const sentinelCount = 3

var watch = testbed.Watch{
	Name: GroupName, Quorum: 2, FailoverTimeout: 2 * time.Second,
	Periods: map[string]time.Duration{
		"info-period": 300 * time.Millisecond,
		"ask-period":  250 * time.Millisecond,
		// A replica is fit only if its INFO, which can be 1 s old, is newer than five of these.
		"ping-period": 400 * time.Millisecond,
		// After four of these, a Sentinel undoes a promotion that it has not been told of.
		"publish-period": 500 * time.Millisecond,
	},
}

// group is the layout of a primary and its replicas, watched by Sentinels.
type group struct {
	*testbed.SentinelGroup
	servers []*nodes.Server
}

func (d *Deployment) startGroup(ctx context.Context, backend nodes.Backend) error {
	if err := d.openNetwork(ctx, backend); err != nil {
		return err
	}
	var starting errgroup.Group
	starting.Go(func() error { return d.startMembers(ctx, groupSize, nodes.GroupMember) })
	starting.Go(func() (err error) {
		d.Sentinels, err = startServers(sentinelCount, func() (*nodes.Server, error) { return d.network.NewServer(ctx, nodes.Sentinel) })
		return err
	})
	if err := starting.Wait(); err != nil {
		return err
	}
	formed, err := testbed.FormSentinelGroup(ctx, testbed.Servers(d.Servers), testbed.Servers(d.Sentinels), watch)
	if err != nil {
		return err
	}
	d.layout = group{formed, d.Servers}
	return testbed.Together(groupSize-1, func(i int) error { return d.Servers[i+1].KeepRole(ctx) })
}

func (g group) shards(ctx context.Context) ([]Shard, error) {
	shard, err := g.Shard(ctx)
	return []Shard{shard}, err
}

func (g group) askForFailover(ctx context.Context, _ Shard) error { return g.AskForFailover(ctx) }

func (g group) settle(ctx context.Context) error {
	return testbed.Await(ctx, "the Sentinel group to settle", func(ctx context.Context) error {
		if err := g.demoteStrays(ctx); err != nil {
			return err
		}
		return g.CheckSettled(ctx)
	})
}

// demoteStrays makes every server follow the agreed primary, sooner than the Sentinels would.
func (g group) demoteStrays(ctx context.Context) error {
	// The roles are read first. If the Sentinels were, a replica that they promoted
	// in between would be taken for a stray.
	states := make([]testbed.Replication, len(g.servers))
	err := testbed.Together(len(g.servers), func(i int) (err error) {
		states[i], err = testbed.ReplicationOf(ctx, g.servers[i])
		return err
	})
	if err != nil {
		return err
	}
	shard, err := g.Shard(ctx)
	if err != nil {
		return err
	}
	primary := g.servers[shard.Primary]
	if !states[shard.Primary].IsPrimary() {
		return fmt.Errorf("the Sentinels name %s, which is a replica", primary.Announced())
	}
	for _, i := range shard.Replicas {
		if !states[i].Follows(primary) {
			err = errors.Join(err, demote(ctx, g.servers[i], primary))
		}
	}
	return err
}
