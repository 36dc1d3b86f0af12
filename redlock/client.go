package redlock

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/admin"
	"github.com/goredlock/go-redlock/internal/backlog"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pacer"
	"github.com/goredlock/go-redlock/internal/pubsub"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/internal/wait"
)

// closeWithin leaves a margin to the second that Close promises.
const closeWithin = 800 * time.Millisecond

// Client gives out locks on one set of nodes. It is safe for concurrent use, and
// a process needs only one.
type Client struct {
	options clientOptions
	nodes   *node.Set
	leases  *lease.Client
	waiters *wait.Client
	pacer   *pacer.Client
	admin   admin.Client
	log     backlog.Queue
	closing sync.Once
}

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
	c := &Client{options: o, log: backlog.Queue{Limit: 1024, Runners: 1}}
	rules := reign.Rules{Horizon: o.horizon, Drift: o.drift, Durable: o.restart == RestartOff}
	config := node.Config{
		Timeout: o.nodeTimeout, Log: c.Logger(), Now: time.Now, Acks: o.acks, Exchanged: o.hooks.Exchange,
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
	c.nodes = node.NewSet(endpoints, config)
	c.leases = lease.NewClient(lease.Config{
		Nodes:         c.nodes,
		Prefix:        o.prefix,
		Rules:         rules,
		RestartStrict: o.restart == RestartStrict,
		Log:           config.Log,
		Renewed:       o.hooks.Renewal,
		Reclaimed:     o.hooks.Reclaim,
	})
	c.waiters, c.admin = wait.NewClient(c.leases, pubsub.NewHub(c.nodes)), adminOf(c.leases)
	c.pacer = pacer.NewClient(c.leases, o.defaults.bestEffort)
	return c, nil
}

// Logger returns the client's logger, so that a recipe can log where the client
// does. It is never nil: without [WithLogger] it discards everything.
//
// Neither it nor a logger derived from it waits for the handler, so it is safe to
// use under a lock. Records are queued, and reach the handler without the caller's
// context. If the handler falls far behind, new ones are dropped.
func (c *Client) Logger() *slog.Logger { return c.log.Logger(c.options.log.Handler()) }

// Shutdown refuses new locks and ends every wait, keeps renewing until the holders
// have unlocked, and then closes. If ctx ends first, it closes at once and returns
// the context's error.
func (c *Client) Shutdown(ctx context.Context) error {
	defer c.close()
	unlocked := c.leases.Stop()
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
	c.close()
	return nil
}

func (c *Client) close() {
	c.closing.Do(func() {
		start := time.Now()
		c.leases.Close()
		c.waiters.Drain()
		c.nodes.Close(closeWithin - time.Since(start))
	})
	c.log.Flush(50 * time.Millisecond)
}

func adminOf(leases *lease.Client) admin.Client {
	return admin.Client{Nodes: leases.Nodes, Prefix: leases.Prefix}
}
