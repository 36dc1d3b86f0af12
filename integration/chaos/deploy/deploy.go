// Package deploy arranges the servers of a chaos run as independent masters, one server, a group
// behind an address, a Sentinel group or a Cluster. The last three need containers, and Redis 7.0 or later.
package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// Kind is a way to arrange servers.
type Kind string

// The kinds.
const (
	Masters  Kind = "masters"  // five independent servers
	Single   Kind = "single"   // one server behind an address, and a spare
	Endpoint Kind = "endpoint" // a primary and two replicas behind an address
	Sentinel Kind = "sentinel" // a primary, two replicas and three Sentinels
	Cluster  Kind = "cluster"  // three shards with one replica each
)

// Replicated reports whether its primaries have replicas. Such a kind needs containers.
func (k Kind) Replicated() bool { return k != Masters && k != Single }

// HasAddress reports whether clients know only one address, which can move.
func (k Kind) HasAddress() bool { return k == Single || k == Endpoint }

// Deployment is a set of running servers.
type Deployment struct {
	Kind      Kind
	Servers   []*nodes.Server // those with data
	Sentinels []*nodes.Server

	network *nodes.Network
	layout  layout
}

// Shard is a primary and its replicas, as indexes in [Deployment.Servers].
type Shard = testbed.Shard

// layout is what differs between the kinds.
type layout interface {
	shards(context.Context) ([]Shard, error)
	settle(context.Context) error
	// askForFailover begins a planned failover, which may yet be given up.
	askForFailover(context.Context, Shard) error
}

// Start returns once the deployment serves and all replicas are in sync. It leaves
// nothing behind if it fails.
func Start(ctx context.Context, backend nodes.Backend, kind Kind) (*Deployment, error) {
	d := &Deployment{Kind: kind}
	var err error
	switch kind {
	case Masters:
		err = d.startMasters(ctx, backend, masterCount, 0)
	case Single:
		err = d.startMasters(ctx, backend, 1, 1)
	case Endpoint:
		err = d.startEndpoint(ctx, backend)
	case Sentinel:
		err = d.startGroup(ctx, backend)
	case Cluster:
		err = d.startCluster(ctx, backend)
	default:
		err = fmt.Errorf("the kinds are %v", []Kind{Masters, Single, Endpoint, Sentinel, Cluster})
	}
	if err == nil {
		err = d.Settle(ctx)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the deployment %q: %w", kind, err), d.Close())
	}
	return d, nil
}

func (d *Deployment) openNetwork(ctx context.Context, backend nodes.Backend) (err error) {
	containers, ok := backend.(*nodes.Containers)
	if !ok {
		return fmt.Errorf("it needs containers, and cannot run on %s", backend)
	}
	d.network, err = containers.NewNetwork(ctx)
	return err
}

// startServers returns n servers, of which some are nil if it fails.
func startServers(n int, start func() (*nodes.Server, error)) ([]*nodes.Server, error) {
	servers := make([]*nodes.Server, n)
	return servers, testbed.Together(n, func(i int) (err error) {
		servers[i], err = start()
		return err
	})
}

// Close removes the servers, whatever their state, and their network.
func (d *Deployment) Close() error {
	all := slices.Concat(d.Servers, d.Sentinels)
	err := testbed.Together(len(all), func(i int) error {
		if all[i] == nil {
			return nil
		}
		return all[i].Close()
	})
	if d.network != nil {
		err = errors.Join(err, d.network.Close())
	}
	return err
}

// Shards describes a settled deployment. A shard keeps its place in the list through
// failovers. Each independent master is a shard without replicas.
func (d *Deployment) Shards(ctx context.Context) (shards []Shard, err error) {
	err = testbed.Await(ctx, "a list of the shards", func(ctx context.Context) (err error) {
		shards, err = d.layout.shards(ctx)
		return err
	})
	return shards, err
}

// Settle waits until each shard has one primary, every replica is in sync with it,
// and all Sentinels or members agree and could fail over again. Heal all faults first.
func (d *Deployment) Settle(ctx context.Context) error { return d.layout.settle(ctx) }
