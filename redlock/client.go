package redlock

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/backlog"
	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
)

// maxWaitingRecords is the most that wait for a slow log handler.
const maxWaitingRecords = 1024

// Client gives out locks on one set of nodes. It is safe for concurrent use, and
// a process needs only one.
type Client core.Client

func (c *Client) engine() *core.Client { return (*core.Client)(c) }

func (c *Client) options() *clientOptions { return core.State[clientOptions](c.engine()) }

// New returns a client on the caller's go-redis clients, one for each independent
// master, up to 32. They stay the caller's to close, and their retries and time-outs
// do not matter. A Sentinel or Cluster client is one node. The client also makes connections of
// its own, with the same dialer and credentials, and Close closes those: to a Cluster's shards,
// and to check that an address still leads to the same server.
//
// A Ring, a MultiDBClient and any type that lends no single connection, such as an AutoPipeliner,
// are refused. A FailoverClient believes one Sentinel, where [Open] asks a majority of them.
//
// New succeeds while nodes are down.
func New(nodes []redis.UniversalClient, opts ...Option) (*Client, error) {
	options, err := newClientOptions(opts)
	if err == nil && options.tls != nil {
		err = errors.New("WithTLS is for Open; with New, set TLSConfig on each client")
	}
	if err != nil {
		return nil, usageError(err)
	}
	return newClient(nodes, options, false)
}

func newClient(clients []redis.UniversalClient, o clientOptions, owned bool) (*Client, error) {
	log := &backlog.Queue{Limit: maxWaitingRecords, Runners: 1}
	rules := reign.Rules{Horizon: o.horizon, Drift: o.drift, Durable: o.restart == RestartOff}
	config := node.Config{
		Timeout: o.nodeTimeout, Log: log.Logger(o.log.Handler()), Now: time.Now, Acks: o.acks, Exchanged: o.hooks.Exchange,
	}
	if !o.defaults.bestEffort {
		config.Need = rules.Need(o.horizon)
	}
	endpoints, err := transport.Wrap(clients, transport.Config{
		Timeout: config.Timeout, IOTimeout: config.IOTimeout(), Prefix: o.prefix, Acks: o.acks, Rules: rules, Owned: owned,
	})
	if err = cmp.Or(node.CheckSize(len(clients)), err); err != nil {
		return nil, usageError(err)
	}
	leases := lease.NewClient(lease.Config{
		Nodes:         node.NewSet(endpoints, config),
		Prefix:        o.prefix,
		Rules:         rules,
		RestartStrict: o.restart == RestartStrict,
		Log:           config.Log,
		Renewed:       o.hooks.Renewal,
		Reclaimed:     o.hooks.Reclaim,
	})
	c := (*Client)(core.New(leases, log))
	*c.options() = o
	return c, nil
}

// Shutdown refuses new locks and ends every wait, keeps renewing until the holders
// have unlocked, and then closes. If ctx ends first, it closes at once and returns
// the context's error.
func (c *Client) Shutdown(ctx context.Context) error {
	defer c.engine().Close()
	unlocked := c.engine().Leases().Stop()
	select {
	case <-unlocked:
	case <-ctx.Done():
	}
	select {
	case <-unlocked: // even if ctx has ended too
		return nil
	default:
		return ctx.Err()
	}
}

// Close ends every wait and every holder's context, and sends the releases that
// were already asked for. It frees no other lock, as its work may still be running.
// It returns within a second, whatever the nodes do.
func (c *Client) Close() error {
	c.engine().Close()
	return nil
}
