package redlock

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/engine"
	"github.com/goredlock/go-redlock/internal/engine/node"
)

// Client gives out locks on one set of nodes. It is safe for concurrent use, and
// a process needs only one.
type Client struct {
	engine  *engine.Engine
	options clientOptions
	log     *engine.Log
}

// New returns a client on the caller's go-redis clients, one for each independent
// master, up to 32. They stay the caller's to close, and their retries and time-outs
// do not matter. A Sentinel or Cluster client is one node, and the latter must keep
// a read time-out. A Ring is refused.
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

func newClient(nodes []redis.UniversalClient, o clientOptions, owned bool) (*Client, error) {
	queued := &engine.Log{Handler: o.log.Handler()}
	log := slog.New(queued)
	set, err := node.NewSet(nodes, node.Config{
		Timeout: o.nodeTimeout, Log: log, Now: time.Now, Owned: owned, Exchanged: o.hooks.Exchange,
	})
	if err != nil {
		return nil, usageError(err)
	}
	e := engine.New(set, engine.Config{
		Prefix:        o.prefix,
		Drift:         o.drift,
		LongestTTL:    o.longestTTL,
		RestartOff:    o.restart == RestartOff,
		RestartStrict: o.restart == RestartStrict,
		Log:           log,
		Now:           time.Now,
		Renewed:       o.hooks.Renewal,
	})
	return &Client{engine: e, options: o, log: queued}, nil
}

// Shutdown refuses new locks and ends every wait, keeps renewing until the holders
// have unlocked, and then closes. If ctx ends first, it closes at once and returns
// the context's error.
func (c *Client) Shutdown(ctx context.Context) error {
	defer c.log.Flush()
	return c.engine.Shutdown(ctx)
}

// Close ends every wait and every holder's context, and sends the releases that
// were already asked for. It frees no other lock, as its work may still be running.
// It returns within a second, whatever the nodes do.
func (c *Client) Close() error {
	c.engine.Close()
	c.log.Flush()
	return nil
}
