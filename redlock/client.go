package redlock

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/backlog"
	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
)

const (
	// maxWaitingRecords is the most that wait for a slow log handler, and maxWaitingExchanges for a slow hook.
	maxWaitingRecords, maxWaitingExchanges = 1024, 1 << 16
	// unlockWithin is how long Shutdown waits for holders that it has told to stop.
	unlockWithin = 500 * time.Millisecond
)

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
		Timeout: o.nodeTimeout, Log: log.Logger(o.log.Handler()), Now: time.Now, Acks: o.acks,
	}
	if hook := o.hooks.Exchange; hook != nil { // not on the goroutine that sends renewals
		calls := &backlog.Queue{Limit: maxWaitingExchanges, Runners: 1}
		config.Exchanged = func(node string, took time.Duration, err error) { calls.Add(func() { hook(node, took, err) }) }
	}
	if !o.defaults.bestEffort {
		config.Need = rules.Need(o.horizon)
	}
	if err := node.CheckSize(len(clients)); err != nil {
		return nil, usageError(err)
	}
	endpoints, err := transport.Wrap(clients, transport.Config{
		Timeout: config.Timeout, IOTimeout: config.IOTimeout(), Prefix: o.prefix, Acks: o.acks, Rules: rules, Owned: owned,
	})
	if err != nil {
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
// have unlocked, and then closes.
//
// If ctx ends first, it ends the holders' contexts, and gives them half a second to unlock. Its error
// then matches the context's, and names their locks. An Unlock that comes later still frees its lock:
// the connections stay open until the last has come, for at most the horizon, or until [Client.Close].
func (c *Client) Shutdown(ctx context.Context) error {
	engine := c.engine()
	unlocked := engine.Leases().Stop()
	select {
	case <-unlocked:
	case <-ctx.Done():
	}
	names, released := engine.Leases().Close()
	if len(names) == 0 || engine.Context().Err() != nil {
		engine.Close()
		return nil
	}
	go func() {
		pause.For(engine.Context(), released, c.options().horizon)
		engine.Close()
	}()
	if late := pause.For(engine.Context(), released, unlockWithin); !late {
		engine.Close()
	}
	const most = 10
	reason := cmp.Or(ctx.Err(), ErrClosed) // as in a second call
	if more := len(names) - most; more > 0 {
		return fmt.Errorf("redlock: shut down while holding %q and %d more: %w", names[:most], more, reason)
	}
	return fmt.Errorf("redlock: shut down while holding %s: %w", errs.Quote(names), reason)
}

// Close ends every wait and every holder's context, and sends the releases that
// were already asked for. It frees no other lock, as its work may still be running.
// It returns within a second, whatever the nodes do.
func (c *Client) Close() error {
	c.engine().Close()
	return nil
}
