package lease_test

import (
	"io"
	"log/slog"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/admin"
	"github.com/goredlock/go-redlock/internal/backlog"
	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/internal/wait"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ttl      = 3 * time.Second
	validity = ttl - 32*time.Millisecond
	timeout  = 500 * time.Millisecond

	horizon = 10 * time.Second
	grace   = horizon + 102*time.Millisecond
	lag     = 5 * time.Second // of an address
)

var (
	drift = clock.Drift{Factor: 0.01, Fixed: 2 * time.Millisecond}
	kinds = []format.Kind{format.Exclusive, format.Shared, 3}
)

// fixture is five in-process nodes in virtual time.
type fixture struct {
	*testing.T
	nodes []*memnode.Node
	// These three are for the clients that are made from now on.
	timeout time.Duration
	durable bool
	acks    int
	// suspended is how far the clients' clock has run ahead of their timers.
	suspended atomic.Int64
	renewals  atomic.Int64
}

func bubble(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t, timeout: timeout}
		for range 5 {
			n := memnode.New()
			t.Cleanup(n.Close)
			f.nodes = append(f.nodes, n)
		}
		test(f)
	})
}

// client is one process's side of the nodes, put together as package redlock does it.
type client struct {
	*wait.Client
	leases *lease.Client
	admin  admin.Client
}

// links returns a new go-redis client for each node.
func (f *fixture) links() (links []redis.UniversalClient) {
	for _, n := range f.nodes {
		links = append(links, n.Client())
	}
	return links
}

func (f *fixture) client() client { return f.clientOn(f.links()...) }

func (f *fixture) clientOn(links ...redis.UniversalClient) client {
	config := node.Config{
		Timeout: f.timeout, Acks: f.acks, Log: slog.New(slog.DiscardHandler),
		Now: func() time.Time { return time.Now().Add(time.Duration(f.suspended.Load())) },
	}
	rules := reign.Rules{Horizon: horizon, Drift: drift, Durable: f.durable}
	endpoints, err := transport.Wrap(links, transport.Config{Timeout: config.Timeout, IOTimeout: config.IOTimeout(), Acks: f.acks, Rules: rules})
	require.NoError(f, err)
	set := node.NewSet(endpoints, config)
	leases := lease.NewClient(lease.Config{
		Nodes: set, Rules: rules, Log: config.Log,
		Renewed: func([]string, error) { f.renewals.Add(1) },
	})
	engine := core.New(leases, new(backlog.Queue))
	c := client{engine.Waiters(), leases, admin.Client{Nodes: set}}
	f.Cleanup(engine.Close)
	synctest.Wait()
	return c
}

// request is for the lock "a", and does not wait.
func request() wait.Request {
	return wait.Request{Terms: lease.Terms{Names: []string{"a"}, TTL: ttl, Renew: true}, MaxWaiters: 100}
}

func waiting(limit time.Duration) wait.Request {
	r := request()
	r.MaxWait = limit
	return r
}

// unwatched is for a lock that only the test renews.
func unwatched() wait.Request {
	r := request()
	r.Renew = false
	return r
}

func paced(minHold time.Duration) wait.Request {
	r := request()
	r.MinHold = minHold
	return r
}

// hold takes a lock with a client of its own.
func (f *fixture) hold(r wait.Request) *lease.Lease { return f.holdOn(f.client(), r) }

func (f *fixture) holdOn(c client, r wait.Request) *lease.Lease {
	l, err := c.Acquire(f.Context(), r)
	require.NoError(f, err)
	synctest.Wait()
	return l
}

// holdNamed does not wait for the other goroutines, so several can call it at once.
func (f *fixture) holdNamed(c client, name string, kind format.Kind, ttl time.Duration) *lease.Lease {
	r := request()
	r.Names, r.Kind, r.TTL = []string{name}, kind, ttl
	l, err := c.Acquire(f.Context(), r)
	require.NoError(f, err)
	return l
}

// copies counts the nodes on which a key has this value.
func (f *fixture) copies(key, value string) (n int) {
	synctest.Wait()
	for _, server := range f.nodes {
		if got, _ := server.Miniredis().Get(key); got == value {
			n++
		}
	}
	return n
}

func (f *fixture) each(do func(*memnode.Node), indexes ...int) {
	for _, i := range indexes {
		do(f.nodes[i])
	}
}

func (f *fixture) plant(key, value string, indexes ...int) {
	f.each(func(n *memnode.Node) { require.NoError(f, n.Miniredis().Set(key, value)) }, indexes...)
}

// stall freezes a majority for a while.
func (f *fixture) stall(d time.Duration) {
	f.each((*memnode.Node).Freeze, 0, 1, 2)
	time.AfterFunc(d, func() { f.each((*memnode.Node).Thaw, 0, 1, 2) })
}

// relay passes each request on once before has returned, and hangs up if it returns false.
func relay(before func() bool) func(client, server net.Conn) {
	return func(client, server net.Conn) {
		go func() {
			_, _ = io.Copy(client, server)
			_ = client.Close()
		}()
		go func() {
			defer func() { _ = server.Close() }()
			for buffer := make([]byte, 1<<16); ; {
				n, err := client.Read(buffer)
				if err != nil || !before() {
					return
				}
				_, _ = server.Write(buffer[:n]) // the next read fails too
			}
		}()
	}
}

// lag is a relay that holds each request back by the delay then in force.
func (f *fixture) lag(delay *atomic.Int64) func(client, server net.Conn) {
	return relay(func() bool { return pause.For(f.Context(), nil, time.Duration(delay.Load())) })
}
