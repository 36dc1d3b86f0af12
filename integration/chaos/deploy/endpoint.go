package deploy

import (
	"context"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// evicting lets a server evict, as those of most managed services can. A run never fills this much.
var evicting = []string{"--maxmemory", "256mb", "--maxmemory-policy", "volatile-lru"}

// endpoint is the layout of a managed service: a primary and its replicas, with no Sentinel.
// It fails over only when it is asked to, and the caller then moves the address.
type endpoint struct {
	servers []*nodes.Server
	primary int
}

// startEndpoint leaves it to settle to attach the replicas.
func (d *Deployment) startEndpoint(ctx context.Context, backend nodes.Backend) error {
	if err := d.openNetwork(ctx, backend); err != nil {
		return err
	}
	err := d.startMembers(ctx, groupSize, nodes.GroupMember, evicting...)
	d.layout = &endpoint{servers: d.Servers}
	return err
}

func (e *endpoint) shard() Shard {
	return Shard{Primary: e.primary, Replicas: []int{(e.primary + 1) % groupSize, (e.primary + 2) % groupSize}}
}

func (e *endpoint) shards(context.Context) ([]Shard, error) { return []Shard{e.shard()}, nil }

// askForFailover does not tell the old primary, which may be dead. If it lives, it serves until settle.
func (e *endpoint) askForFailover(ctx context.Context, s Shard) error {
	e.primary = s.Replicas[0]
	if err := e.servers[e.primary].ReplicaOf(ctx, nil); err != nil {
		return err
	}
	return e.servers[s.Replicas[1]].ReplicaOf(ctx, e.servers[e.primary])
}

func (e *endpoint) settle(ctx context.Context) error {
	shard, primary := e.shard(), e.servers[e.primary]
	return testbed.Await(ctx, "the replicas to follow their primary", func(ctx context.Context) error {
		for _, i := range shard.Replicas {
			state, err := testbed.ReplicationOf(ctx, e.servers[i])
			if err == nil && !state.Follows(primary) {
				err = demote(ctx, e.servers[i], primary)
			}
			if err != nil {
				return err
			}
		}
		return testbed.CheckInSync(ctx, primary, testbed.Pick(e.servers, shard.Replicas...)...)
	})
}
