package rig

import (
	"context"
	"fmt"
	"net"

	"github.com/redis/go-redis/v9"
)

// LinkedClient returns a go-redis client for a Cluster without TLS, with a network of its own:
// a link to each server, in the order of Nodes.
func (c *Cluster) LinkedClient() (*redis.ClusterClient, Links) {
	nodes := c.Nodes()
	links, byAddr := nodes.Links(), map[string]*Proxy{}
	for i, n := range nodes {
		byAddr[n.Addr()] = links[i]
	}
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		link, known := byAddr[addr]
		if !known {
			return nil, fmt.Errorf("no link to %s", addr)
		}
		return new(net.Dialer).DialContext(ctx, network, link.Addr())
	}
	client := redis.NewClusterClient(&redis.ClusterOptions{Addrs: c.Addrs(), Password: c.config.Password, Dialer: dial})
	c.t.Cleanup(func() { _ = client.Close() })
	return client, links
}
