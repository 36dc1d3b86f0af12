// Package redlocktest runs Redis nodes inside this process, for testing code
// that takes locks and for trying things without a server.
//
//	client := redlocktest.New(t, 5).Client(t)
//
// The nodes are miniredis servers whose keys expire as time passes. They start
// out as if they had long been up, so no grace delays a lock until
// [Nodes.Restart] is called. They are made for a few thousand keys at most, and
// are no guide to speed.
package redlocktest

import (
	"fmt"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/redlock"
)

// Nodes is a set of independent in-process nodes, numbered from 0. A method
// that is given any other number panics. All are safe for concurrent use.
type Nodes struct {
	nodes []*memnode.Node
	addrs []string
}

// New starts n nodes that are closed when the test ends. They use no sockets:
// called inside a testing/synctest bubble, New gives nodes on the bubble's
// clock, for use in that bubble only.
func New(tb testing.TB, n int) *Nodes {
	tb.Helper()
	if err := checkCount(n); err != nil {
		tb.Fatal(err)
	}
	s := new(Nodes)
	for range n {
		s.nodes = append(s.nodes, memnode.New())
	}
	tb.Cleanup(s.Close)
	return s
}

// Listen starts n nodes on free loopback ports, which any local process can use
// without a password. The caller must close them. They do not work inside a
// testing/synctest bubble.
func Listen(n int) (*Nodes, error) {
	if err := checkCount(n); err != nil {
		return nil, err
	}
	s := new(Nodes)
	for range n {
		node, err := memnode.Listen()
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("redlocktest: %w", err)
		}
		s.nodes = append(s.nodes, node)
		s.addrs = append(s.addrs, node.Addr())
	}
	return s, nil
}

func checkCount(n int) error {
	if n < 1 {
		return fmt.Errorf("redlocktest: need at least 1 node, got %d", n)
	}
	return nil
}

// Client returns a new client of all the nodes, which is closed when the test
// ends. Two clients contend as two processes would. Bad options fail the test.
func (s *Nodes) Client(tb testing.TB, opts ...redlock.Option) *redlock.Client {
	tb.Helper()
	conns := make([]redis.UniversalClient, len(s.nodes))
	for i, node := range s.nodes {
		conns[i] = node.Client()
	}
	client, err := redlock.New(conns, opts...)
	if err != nil {
		tb.Fatalf("redlocktest: %v", err)
	}
	tb.Cleanup(func() {
		if err := client.Close(); err != nil {
			tb.Errorf("redlocktest: %v", err)
		}
	})
	return client
}

// Addrs returns each node's host:port, for [redlock.Open]. They stay the same
// across restarts. Nodes made by [New] have none.
func (s *Nodes) Addrs() []string { return append([]string(nil), s.addrs...) }

// Stop kills node i. With a majority stopped, no lock can be taken, and those
// that are held are lost within their TTL.
func (s *Nodes) Stop(i int) { s.nodes[i].Stop() }

// Restart starts node i afresh, stopping it first if it runs. Like a real server it has no keys,
// and grants nothing new during its grace. Within a second the holders reclaim their locks there.
func (s *Nodes) Restart(i int) { s.nodes[i].Restart() }

// Failover replaces node i by a promoted replica that had heard of no lock. It grants
// nothing new during its grace, and within a second the holders reclaim their locks there.
func (s *Nodes) Failover(i int) { s.nodes[i].Failover() }

// Close stops all nodes for good and frees their ports. It may be called again.
func (s *Nodes) Close() {
	for _, node := range s.nodes {
		node.Close()
	}
}
