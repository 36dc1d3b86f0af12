// Client is a chaos worker that uses this library. With the build tag "first" it uses only
// what commit e123839 has, and can be built against that.
package main

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/goredlock/go-redlock/integration/chaos/cmd/internal/connect"
	"github.com/goredlock/go-redlock/integration/chaos/resource"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/redlock"
)

// sentinelTimeout is the short ReadTimeout that docs/deployments.md asks for.
const sentinelTimeout = 250 * time.Millisecond

func main() {
	logging.Disable()
	worker.Main(open)
}

func open(config worker.Config, mailbox *resource.Client) (worker.Library, error) {
	options := append(newerOptions(config), redlock.WithDefaults(redlock.WithLabel(config.Client.ID)))
	if config.Client.Strict {
		options = append(options, redlock.WithRestartRule(redlock.RestartStrict))
	}
	if config.NodeTimeout != 0 {
		options = append(options, redlock.WithNodeTimeout(config.NodeTimeout))
	}
	if config.LongestTTL != 0 {
		options = append(options, redlock.WithLongestTTL(config.LongestTTL))
	}
	locks, err := connectLocks(config.Reach, options)
	if err != nil {
		return worker.Library{}, err
	}
	// Any call makes it meet the servers. Some may be out of reach on purpose.
	_, _ = locks.Inspect(context.Background(), "introduction")

	c := client{locks, mailbox}
	workloads := c.workloads()
	c.addNewerWorkloads(workloads)
	return worker.Library{Workloads: workloads, Close: locks.Close}, nil
}

func connectLocks(reach worker.Reach, options []redlock.Option) (*redlock.Client, error) {
	if reach.Masters != nil {
		return redlock.Open(reach.Masters, options...)
	}
	return redlock.New([]redis.UniversalClient{connect.Replicated(reach, sentinelTimeout)}, options...)
}
