// Control is a chaos worker that uses redsync, set up as in its README: one go-redis client
// with default options for each node, and mutexes that differ only in their expiry and tries.
package main

import (
	"context"
	"errors"

	"github.com/go-redsync/redsync/v4"
	pools "github.com/go-redsync/redsync/v4/redis"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

func main() {
	logging.Disable()
	worker.Main(open)
}

func open(config worker.Config, _ *resource.Client) (worker.Library, error) {
	var clients []redis.UniversalClient
	for _, addr := range config.Masters {
		clients = append(clients, redis.NewClient(&redis.Options{Addr: addr}))
	}
	if config.Sentinels != nil {
		clients = append(clients, redis.NewFailoverClient(&redis.FailoverOptions{MasterName: config.GroupName, SentinelAddrs: config.Sentinels}))
	}
	if clients == nil {
		return worker.Library{}, errors.New("the control does not run on a Cluster")
	}
	var nodes []pools.Pool
	for _, client := range clients {
		nodes = append(nodes, goredis.NewPool(client))
	}
	locks := redsync.New(nodes...)
	wait, try := acquire(locks), acquire(locks, redsync.WithTries(1))
	return worker.Library{
		Workloads: map[string]worker.Acquire{
			workload.Quick: wait, workload.Wait: wait, workload.Long: wait, workload.Slow: wait, workload.MixedTTL: wait,
			workload.Try: try, workload.Guest: try,
		},
		// redsync has no such call, so an operator would delete the key.
		ForceRelease: func(ctx context.Context, name string) error {
			for _, client := range clients {
				client.Del(ctx, name) // a node that is out of reach keeps it
			}
			return nil
		},
		Close: func() (err error) {
			for _, client := range clients {
				err = errors.Join(err, client.Close())
			}
			return err
		},
	}, nil
}

func acquire(locks *redsync.Redsync, opts ...redsync.Option) worker.Acquire {
	return func(ctx context.Context, call worker.Call) (*worker.Grant, error) {
		mutex := locks.NewMutex(call.Name, append([]redsync.Option{redsync.WithExpiry(call.TTL)}, opts...)...)
		if won := mutex.LockContext(ctx) == nil; !won {
			return nil, nil
		}
		l := keep(mutex, call.TTL)
		return &worker.Grant{Names: []string{call.Name}, Context: l, Until: l.until, Release: l.release}, nil
	}
}
