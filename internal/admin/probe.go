package admin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/google/uuid"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/scripts"
)

// maxProbeDetours is enough for a slot that is being moved.
const maxProbeDetours = 6

var (
	errSentinel = errors.New("it is a Sentinel, which keeps no locks: give its group as one node, redis://host:port?master_name=NAME&addr=host:port")
	errFull     = errors.New("it is out of memory")
)

// examine asks each of a node's shards who it is, and tries a lock there.
func (c Client) examine(ctx context.Context, n *node.Node) Checkup {
	if isMapped(n) {
		c.discover(ctx, n)
		return c.examineShards(ctx, n)
	}
	s := identify(ctx, n, 0)
	if s.inCluster() {
		c.discover(ctx, n)
	}
	if !isMapped(n) {
		c.try(ctx, n, 0, &s)
	}
	// Where an ACL denies the map, the probe's redirection is the first news of another shard.
	if isMapped(n) {
		return c.examineShards(ctx, n)
	}
	return Checkup{Name: n.Name(), Cluster: s.inCluster(), Shards: []Shard{s}}
}

// discover brings a Cluster's map up to date. If that fails, a lock would use the old map too.
func (c Client) discover(ctx context.Context, n *node.Node) {
	ctx, cancel := context.WithTimeout(ctx, 2*c.Nodes.Timeout)
	defer cancel()
	_ = n.Discover(ctx)
}

func (c Client) examineShards(ctx context.Context, n *node.Node) Checkup {
	numbers := n.Shards()
	several := len(numbers) > 1
	// A prefix with a hash tag keeps all locks on one shard.
	if used := slices.DeleteFunc(slices.Clone(numbers), func(i int) bool { return n.Route(n.KeyOn(i, "")) != i }); len(used) > 0 {
		numbers = used
	}
	shards := make([]Shard, len(numbers))
	var checks sync.WaitGroup
	for i, number := range numbers {
		checks.Go(func() {
			shards[i] = identify(ctx, n, number)
			c.try(ctx, n, number, &shards[i])
		})
	}
	checks.Wait()
	return Checkup{Name: n.Name(), Cluster: several || shards[0].inCluster(), Shards: shards}
}

func isMapped(n *node.Node) bool {
	return slices.ContainsFunc(n.Shards(), func(shard int) bool { return n.Primary(shard) != "" })
}

func identify(ctx context.Context, n *node.Node, shard int) (s Shard) {
	s.Process, s.RoundTrip, s.Err = n.Shard(shard).Check(ctx)
	s.Primary = n.Primary(shard)
	return s
}

func (s *Shard) inCluster() bool { return s.Err == nil && s.Process.Cluster }

// try finds out whether a shard that has answered takes locks.
func (c Client) try(ctx context.Context, n *node.Node, shard int, s *Shard) {
	switch {
	case s.Err != nil:
	case s.Process.Sentinel:
		s.fault = errSentinel
	case s.Process.Replica:
		s.fault = transport.ErrReplica
	case s.Process.Full:
		s.fault = errFull
	default:
		s.fault = c.probeInTime(ctx, n, shard)
		if transport.DeniesKey(s.fault) {
			s.fault, s.Untested = nil, true
		}
	}
}

// probeInTime allows for three exchanges: INFO, the probe, and the probe again with the
// scripts' sources. A probe that is given up runs on, so that it releases what it took.
func (c Client) probeInTime(ctx context.Context, n *node.Node, shard int) error {
	var err error
	limit := 3 * c.Nodes.Timeout
	finished := pause.Within(ctx, limit, func() { err = c.probe(context.WithoutCancel(ctx), n, shard) })
	if !finished {
		return cmp.Or(ctx.Err(), fmt.Errorf("a trial lock got no answer within %v", limit))
	}
	return err
}

// probe takes, renews and releases a lock in one batch, so that a server which runs the first
// has the last already. It has a connection of its own, and so holds up no real lock.
func (c Client) probe(ctx context.Context, n *node.Node, shard int) error {
	// No lock can have this key, and List passes over this value.
	claim := scripts.Claim{Key: n.KeyOn(shard, ".probe-"+uuid.NewString()+scripts.ReservedSuffix), Value: "probe"}
	hold := scripts.Hold{Claim: claim, TTL: c.Nodes.IOTimeout()}
	batch := []transport.Command{
		{Key: claim.Key, Call: scripts.Acquire{Hold: hold}, Assurances: transport.Assurances{Counted: true}},
		{Key: claim.Key, Call: scripts.Renew{hold}, Assurances: transport.Assurances{Counted: true}},
		{Key: claim.Key, Call: scripts.Release{claim}, Frees: true},
	}
	results := make([]transport.Result, len(batch))
	for range 1 + maxProbeDetours {
		conn := n.Connect(shard, nil)
		_, err := conn.Exchange(ctx, batch, results)
		conn.Close()
		if err != nil {
			return fmt.Errorf("a trial lock failed: %w", err)
		}
		turned := slices.IndexFunc(results, func(r transport.Result) bool { return r.Detour != nil })
		if turned < 0 {
			break
		}
		shard = results[turned].Shard
		for i := range batch {
			batch[i].Detour = *results[turned].Detour
		}
	}
	for i, step := range []string{"taken", "renewed", "released"} {
		if err := results[i].Err; err != nil {
			return fmt.Errorf("a trial lock could not be %s: %w", step, err)
		}
		if results[i].Reply.Status != scripts.Granted {
			return fmt.Errorf("a trial lock could not be %s: the server said no", step)
		}
	}
	return nil
}
