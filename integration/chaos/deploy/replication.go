package deploy

import (
	"context"
	"fmt"
	"net"
	"strconv"
	"strings"

	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

// replicationSettings make a replica give up a silent link, or an attempt to connect
// that it began while isolated, and soon try again.
const replicationSettings = `
repl-ping-replica-period 1
repl-timeout 2
`

// replication is the fields of a server's INFO replication.
type replication map[string]string

func replicationOf(ctx context.Context, s *nodes.Server) (replication, error) {
	info := s.Admin().InfoMap(ctx, "replication")
	if err := info.Err(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.Announced(), err)
	}
	return info.Val()["Replication"], nil
}

func (r replication) isPrimary() bool { return r["role"] == "master" }

func (r replication) follows(primary *nodes.Server) bool {
	return net.JoinHostPort(r["master_host"], r["master_port"]) == primary.Announced()
}

func (r replication) feeds(replica *nodes.Server) bool {
	host, port := hostPort(replica)
	for _, value := range r {
		if strings.HasPrefix(value, "ip="+host+",port="+port+",state=online") {
			return true
		}
	}
	return false
}

// hasAllOf reports whether a replica has all that its primary had written.
func (r replication) hasAllOf(primary replication) bool {
	have, err1 := strconv.ParseInt(r["master_repl_offset"], 10, 64)
	want, err2 := strconv.ParseInt(primary["master_repl_offset"], 10, 64)
	return err1 == nil && err2 == nil && have >= want && r["master_replid"] == primary["master_replid"]
}

// checkInSync returns nil if each replica has what the primary had when it was called.
func checkInSync(ctx context.Context, servers []*nodes.Server, shard Shard) error {
	primary := servers[shard.Primary]
	source, err := replicationOf(ctx, primary)
	if err != nil {
		return err
	}
	if !source.isPrimary() {
		return fmt.Errorf("%s is not a primary", primary.Announced())
	}
	for _, i := range shard.Replicas {
		copied, err := replicationOf(ctx, servers[i])
		if err != nil {
			return err
		}
		linked := copied.follows(primary) && copied["master_link_status"] == "up" && source.feeds(servers[i])
		if !linked || !copied.hasAllOf(source) {
			return fmt.Errorf("%s is not in sync with %s: %v", servers[i].Announced(), primary.Announced(), copied)
		}
	}
	return nil
}

func hostPort(s *nodes.Server) (host, port string) {
	host, port, _ = strings.Cut(s.Announced(), ":")
	return host, port
}

// startReplicated starts a primary, which is server 0, and its replicas.
func (d *Deployment) startReplicated(ctx context.Context, backend nodes.Backend, settings string) (err error) {
	if err := d.openNetwork(ctx, backend); err != nil {
		return err
	}
	d.Servers, err = startServers(groupSize, func() (*nodes.Server, error) {
		return d.network.NewServer(ctx, nodes.GroupMember, replicationSettings+settings)
	})
	if err != nil {
		return err
	}
	return together(groupSize-1, func(i int) error { return d.Servers[i+1].ReplicaOf(ctx, d.Servers[0]) })
}
