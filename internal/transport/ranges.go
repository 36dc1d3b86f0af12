package transport

import (
	"cmp"
	"context"
	"net"
	"slices"
	"strconv"

	"github.com/redis/go-redis/v9"
)

// askRanges asks a Cluster's member who serves which slots. Each range has its primary first.
func askRanges(ctx context.Context, member *redis.Client) ([]redis.ClusterSlot, error) {
	ranges, err := member.ClusterSlots(ctx).Result() //nolint:staticcheck // Redis 6.2 has no CLUSTER SHARDS.
	if isReply(err) {                                // go-redis asks for either, so an ACL may allow only the other
		if shards, denied := member.ClusterShards(ctx).Result(); denied == nil {
			ranges, err = rangesOf(shards, member.Options().TLSConfig != nil), nil
		}
	}
	for _, r := range ranges {
		for i := range r.Nodes {
			r.Nodes[i].Addr = reachable(r.Nodes[i].Addr, member.Options().Addr)
		}
	}
	return ranges, err
}

func rangesOf(shards []redis.ClusterShard, tls bool) (ranges []redis.ClusterSlot) {
	for _, s := range shards {
		var members []redis.ClusterNode
		for _, n := range s.Nodes {
			port := cmp.Or(n.Port, n.TLSPort)
			if tls {
				port = cmp.Or(n.TLSPort, n.Port)
			}
			at := len(members)
			if n.Role == "master" && n.Health == "online" { // one that has failed is still listed as a master
				at = 0
			}
			members = slices.Insert(members, at, redis.ClusterNode{Addr: net.JoinHostPort(n.Endpoint, strconv.FormatInt(port, 10))})
		}
		for _, r := range s.Slots {
			ranges = append(ranges, redis.ClusterSlot{Start: int(r.Start), End: int(r.End), Nodes: members})
		}
	}
	return ranges
}

// reachable completes an address that a server gave. One that does not know its own host
// leaves it out or says loopback, and a port that is not known is zero.
func reachable(addr, origin string) string {
	host, port, err := net.SplitHostPort(addr)
	originHost, originPort, originErr := net.SplitHostPort(origin)
	if err != nil || originErr != nil {
		return addr
	}
	isLoopback := func(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }
	if host == "" || (isLoopback(host) && !isLoopback(originHost)) {
		host = originHost
	}
	if port == "0" {
		port = originPort
	}
	return net.JoinHostPort(host, port)
}
