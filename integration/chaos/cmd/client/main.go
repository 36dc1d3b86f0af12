// Client is a chaos worker that uses this library.
package main

import (
	"context"
	"fmt"
	"net"
	"net/url"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/redlock"
)

func main() {
	logging.Disable()
	worker.Main(open)
}

func open(config worker.Config, mailbox *resource.Client) (worker.Library, error) {
	options := []redlock.Option{redlock.WithDefaults(redlock.WithLabel(config.Client.ID))}
	if config.Client.Acks != 0 {
		options = append(options, redlock.WithReplicaAcks(config.Client.Acks))
	}
	if config.Horizon != 0 {
		options = append(options, redlock.WithHorizon(config.Horizon))
	}
	if config.NodeTimeout != 0 {
		options = append(options, redlock.WithNodeTimeout(config.NodeTimeout))
	}
	locks, err := connect(config.Reach, options)
	if err != nil {
		return worker.Library{}, err
	}
	// Any call makes it meet the servers. Some may be out of reach on purpose.
	_, _ = locks.Inspect(context.Background(), "introduction")

	c := client{locks, mailbox}
	return worker.Library{Workloads: c.workloads(), ForceRelease: c.forceRelease, Close: locks.Close}, nil
}

func connect(reach worker.Reach, options []redlock.Option) (*redlock.Client, error) {
	switch {
	case reach.Masters != nil:
		return redlock.Open(reach.Masters, options...)
	case reach.Sentinels != nil:
		query := url.Values{"master_name": {reach.GroupName}, "addr": reach.Sentinels[1:]}
		return redlock.Open([]string{"redis://" + reach.Sentinels[0] + "?" + query.Encode()}, options...)
	default:
		return redlock.New([]redis.UniversalClient{clusterClient(reach)}, options...)
	}
}

// clusterClient dials the worker's links in place of the addresses that the members announce.
func clusterClient(reach worker.Reach) *redis.ClusterClient {
	dial := func(ctx context.Context, network, announced string) (net.Conn, error) {
		link, known := reach.Links[announced]
		if !known {
			return nil, fmt.Errorf("%s is not a server of this run", announced)
		}
		return new(net.Dialer).DialContext(ctx, network, link)
	}
	return redis.NewClusterClient(&redis.ClusterOptions{Addrs: reach.Cluster, Dialer: dial})
}
