package transport

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/cluster"
)

// askRanges asks a Cluster's member who serves which slots.
func askRanges(ctx context.Context, server singleServer, timeout time.Duration) ([]cluster.Range, error) {
	member := hooked(server, timeout, new(loginHook))
	slots, err := member.ClusterSlots(ctx).Result() //nolint:staticcheck // Redis 6.2 has no CLUSTER SHARDS.
	ranges := rangesOfSlots(slots)
	if isReply(err) { // go-redis asks for either, so an ACL may allow only the other
		if shards, denied := member.ClusterShards(ctx).Result(); denied == nil {
			ranges, err = rangesOfShards(shards, member.Options().TLSConfig != nil), nil
		}
	}
	for _, r := range ranges {
		for i, addr := range r.Members {
			r.Members[i] = cluster.Reachable(addr, member.Options().Addr)
		}
	}
	return ranges, err
}

func rangesOfSlots(slots []redis.ClusterSlot) (ranges []cluster.Range) {
	for _, s := range slots {
		var members []string
		for _, n := range s.Nodes {
			members = append(members, n.Addr)
		}
		ranges = append(ranges, cluster.Range{First: s.Start, Last: s.End, Members: members})
	}
	return slices.DeleteFunc(ranges, func(r cluster.Range) bool { return r.Members == nil })
}

func rangesOfShards(shards []redis.ClusterShard, tls bool) (ranges []cluster.Range) {
	for _, s := range shards {
		var members []string
		for _, n := range s.Nodes {
			port := cmp.Or(n.Port, n.TLSPort)
			if tls {
				port = cmp.Or(n.TLSPort, n.Port)
			}
			at := len(members)
			if n.Role == "master" && n.Health == "online" { // one that has failed is still listed as a master
				at = 0
			}
			members = slices.Insert(members, at, net.JoinHostPort(n.Endpoint, strconv.FormatInt(port, 10)))
		}
		for _, r := range s.Slots {
			ranges = append(ranges, cluster.Range{First: int(r.Start), Last: int(r.End), Members: members})
		}
	}
	return slices.DeleteFunc(ranges, func(r cluster.Range) bool { return r.Members == nil })
}
