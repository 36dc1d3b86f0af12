// Package connect makes go-redis clients that reach a replicated node through a worker's links.
package connect

import (
	"context"
	"fmt"
	"net"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// Replicated returns a client for the Sentinel group or the Cluster. A zero readTimeout is go-redis's default.
func Replicated(reach worker.Reach, readTimeout time.Duration) redis.UniversalClient {
	dial := func(ctx context.Context, network, announced string) (net.Conn, error) {
		link, known := reach.Links[announced]
		if !known {
			return nil, fmt.Errorf("%s is not a server of this run", announced)
		}
		return new(net.Dialer).DialContext(ctx, network, link)
	}
	if reach.Cluster != nil {
		return redis.NewClusterClient(&redis.ClusterOptions{Addrs: reach.Cluster, Dialer: dial})
	}
	return redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: reach.GroupName, SentinelAddrs: reach.Sentinels, Dialer: dial, ReadTimeout: readTimeout,
	})
}
