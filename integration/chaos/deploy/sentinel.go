package deploy

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

// GroupName is the Sentinels' name for the primary.
const GroupName = "chaos"

const groupSize, sentinelCount, sentinelQuorum = 3, 3, 2

// sentinelPace shortens a Sentinel's periods. They cannot be set in its file.
var sentinelPace = []any{
	"sentinel", "debug",
	"info-period", 300,
	"ask-period", 250,
	// A replica is fit only if its INFO, which can be 1 s old, is newer than five of these.
	"ping-period", 400,
	// After four of these, a Sentinel undoes a promotion that it has not been told of.
	"publish-period", 500,
	// A Sentinel that was stalled for 2 s would otherwise do nothing for the next 30.
	"tilt-trigger", 3_600_000,
}

// group is the layout of a primary and its replicas, watched by Sentinels.
type group struct{ servers, sentinels []*nodes.Server }

func (d *Deployment) startGroup(ctx context.Context, backend nodes.Backend) (err error) {
	if err := d.startReplicated(ctx, backend, ""); err != nil {
		return err
	}
	// An election that fails is held again after twice the failover-timeout.
	host, port := hostPort(d.Servers[0])
	settings := fmt.Sprintf(`
sentinel monitor %[1]s %[2]s %[3]s %[4]d
sentinel down-after-milliseconds %[1]s 1000
sentinel failover-timeout %[1]s 2000
sentinel parallel-syncs %[1]s %[5]d`, GroupName, host, port, sentinelQuorum, groupSize)
	d.Sentinels, err = startServers(sentinelCount, func() (*nodes.Server, error) {
		return d.network.NewServer(ctx, nodes.Sentinel, settings)
	})
	d.layout = group{d.Servers, d.Sentinels}
	return err
}

func (g group) shards(ctx context.Context) ([]Shard, error) {
	shard, err := g.agreedShard(ctx)
	return []Shard{shard}, err
}

// agreedShard fails unless all Sentinels name one primary, and none is about to name another.
func (g group) agreedShard(ctx context.Context) (shard Shard, err error) {
	var named []string
	for _, sentinel := range g.sentinels {
		addr, err := primaryNamedBy(ctx, sentinel)
		if err != nil {
			return Shard{}, fmt.Errorf("the Sentinel %s: %w", sentinel.Announced(), err)
		}
		named = append(named, addr)
	}
	if named = slices.Compact(named); len(named) > 1 {
		return Shard{}, fmt.Errorf("the Sentinels name the primaries %v", named)
	}
	shard.Primary, err = indexOf(g.servers, named[0])
	for i := range g.servers {
		if i != shard.Primary {
			shard.Replicas = append(shard.Replicas, i)
		}
	}
	return shard, err
}

func primaryNamedBy(ctx context.Context, sentinel *nodes.Server) (string, error) {
	watched, err := watchedPrimary(ctx, sentinel)
	if err != nil {
		return "", err
	}
	named, err := sentinel.Admin().Do(ctx, "sentinel", "get-master-addr-by-name", GroupName).StringSlice()
	if err != nil {
		return "", err
	}
	// The leader of a failover names the new primary as soon as it is promoted, but
	// watches the old one until the replicas have followed.
	addr := net.JoinHostPort(named[0], named[1])
	if addr == watched.addr() && strings.Contains(watched["flags"], "failover_in_progress") {
		return "", errors.New("it is choosing a new primary")
	}
	return addr, nil
}

func (g group) askForFailover(ctx context.Context, _ Shard) error {
	return g.sentinels[0].Admin().Do(ctx, "sentinel", "failover", GroupName).Err()
}

func (g group) settle(ctx context.Context) error {
	err := await(ctx, "the Sentinels to take their pace", func(ctx context.Context) error {
		return together(len(g.sentinels), func(i int) error { return g.sentinels[i].Admin().Do(ctx, sentinelPace...).Err() })
	})
	if err != nil {
		return err
	}
	return await(ctx, "the Sentinel group to settle", func(ctx context.Context) error {
		shard, err := g.demoteStrays(ctx)
		if err != nil {
			return err
		}
		for _, sentinel := range g.sentinels {
			if err := g.checkReady(ctx, sentinel, g.servers[shard.Primary]); err != nil {
				return fmt.Errorf("the Sentinel %s: %w", sentinel.Announced(), err)
			}
		}
		return checkInSync(ctx, g.servers, shard)
	})
}

// demoteStrays makes every server follow the agreed primary, sooner than the Sentinels would.
func (g group) demoteStrays(ctx context.Context) (Shard, error) {
	// The roles are read first. If the Sentinels were, a replica that they promoted
	// in between would be taken for a stray.
	states := make([]replication, len(g.servers))
	err := together(len(g.servers), func(i int) (err error) {
		states[i], err = replicationOf(ctx, g.servers[i])
		return err
	})
	if err != nil {
		return Shard{}, err
	}
	shard, err := g.agreedShard(ctx)
	if err != nil {
		return Shard{}, err
	}
	primary := g.servers[shard.Primary]
	if !states[shard.Primary].isPrimary() {
		return Shard{}, fmt.Errorf("the Sentinels name %s, which is a replica", primary.Announced())
	}
	for _, i := range shard.Replicas {
		if !states[i].follows(primary) {
			err = errors.Join(err, demote(ctx, g.servers[i], primary))
		}
	}
	return shard, err
}

// demote also drops the server's clients, as a Sentinel does, so that they look for the new primary.
func demote(ctx context.Context, s, primary *nodes.Server) error {
	if err := s.ReplicaOf(ctx, primary); err != nil {
		return err
	}
	return errors.Join(
		s.Admin().ClientKillByFilter(ctx, "type", "pubsub").Err(),
		s.Admin().ClientKillByFilter(ctx, "type", "normal").Err())
}

// checkReady returns nil if a Sentinel sees every server and Sentinel in good order.
func (g group) checkReady(ctx context.Context, sentinel, primary *nodes.Server) error {
	watched, err := watchedPrimary(ctx, sentinel)
	if err != nil {
		return err
	}
	if watched.addr() != primary.Announced() || !watched.answersAs("master") {
		return fmt.Errorf("it sees the primary as %v", watched)
	}
	replicas, err := watchedOthers(ctx, sentinel, "replicas", len(g.servers)-1)
	if err != nil {
		return err
	}
	for _, replica := range replicas {
		followed := net.JoinHostPort(replica["master-host"], replica["master-port"])
		if !replica.answersAs("slave") || replica["master-link-status"] != "ok" || followed != primary.Announced() {
			return fmt.Errorf("it sees a replica as %v", replica)
		}
	}
	others, err := watchedOthers(ctx, sentinel, "sentinels", len(g.sentinels)-1)
	for _, other := range others {
		if !other.answersAs("sentinel") {
			return fmt.Errorf("it sees a Sentinel as %v", other)
		}
	}
	return err
}

// instance is what a Sentinel knows of a server or of another Sentinel.
type instance map[string]string

func (i instance) addr() string { return net.JoinHostPort(i["ip"], i["port"]) }

// answersAs also wants no ping outstanding, as that could yet end in a failover.
func (i instance) answersAs(role string) bool {
	return i["flags"] == role && i["last-ping-sent"] == "0"
}

func watchedPrimary(ctx context.Context, sentinel *nodes.Server) (instance, error) {
	cmd := redis.NewMapStringStringCmd(ctx, "sentinel", "master", GroupName)
	err := sentinel.Admin().Process(ctx, cmd)
	return cmd.Val(), err
}

func watchedOthers(ctx context.Context, sentinel *nodes.Server, kind string, want int) (others []instance, err error) {
	cmd := redis.NewMapStringStringSliceCmd(ctx, "sentinel", kind, GroupName)
	if err := sentinel.Admin().Process(ctx, cmd); err != nil {
		return nil, err
	}
	for _, other := range cmd.Val() {
		others = append(others, other)
	}
	if len(others) != want {
		return nil, fmt.Errorf("it knows %d %s, not %d", len(others), kind, want)
	}
	return others, nil
}
