package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/clock"
)

// Config is what the nodes of a set share.
type Config struct {
	// Timeout is how long a node may take over a batch before it counts as down.
	Timeout time.Duration
	Log     *slog.Logger
	Now     clock.Source
	// Owned makes Close close the clients.
	Owned bool
	// Exchanged, if set, is told how each batch went.
	Exchanged func(node string, took time.Duration, err error)
}

// Set is all the nodes of one client.
type Set struct {
	Nodes []*Node

	timeout   time.Duration
	log       *slog.Logger
	now       clock.Source
	owned     bool
	exchanged func(node string, took time.Duration, err error)
	ctx       context.Context // ends at Close
	cancel    context.CancelFunc
	running   sync.WaitGroup
	topics    topics
}

// NewSet checks the clients and starts to connect in the background.
func NewSet(clients []redis.UniversalClient, config Config) (*Set, error) {
	if len(clients) == 0 {
		return nil, errors.New("no nodes were given")
	}
	if len(clients) > MaxNodes {
		return nil, fmt.Errorf("%d nodes were given, and the limit is %d", len(clients), MaxNodes)
	}
	s := &Set{timeout: config.Timeout, log: config.Log, now: config.Now, owned: config.Owned, exchanged: config.Exchanged}
	listed := make(map[string]int)
	for i, client := range clients {
		name, identity, err := describe(client)
		if err != nil {
			return nil, fmt.Errorf("node %d %w", i+1, err)
		}
		if first, twice := listed[identity]; twice {
			return nil, fmt.Errorf("nodes %d and %d are the same server (%s), which has only one vote", first+1, i+1, name)
		}
		listed[identity] = i
		n := &Node{set: s, index: i, name: name, client: client}
		n.work.L = &n.mu
		s.Nodes = append(s.Nodes, n)
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for _, n := range s.Nodes {
		n.mu.Lock()
		n.retry = time.AfterFunc(time.Hour, n.onRetry)
		n.probe = true
		n.wake()
		n.mu.Unlock()
	}
	return s, nil
}

// Timeout returns the node time-out.
func (s *Set) Timeout() time.Duration { return s.timeout }

// IOTimeout is how long a silent connection is kept. It is well past the node
// time-out, because a request that outlives its connection can leave a key behind.
func (s *Set) IOTimeout() time.Duration { return max(3*time.Second, 2*s.timeout) }

// Closed reports whether Close has stopped the nodes.
func (s *Set) Closed() bool { return s.ctx.Err() != nil }

func (n *Node) newLink() link {
	l := link{known: n.Server, client: n.client, ioTimeout: n.set.IOTimeout()}
	if d, ok := n.client.(direct); ok {
		// One copy for each link: go-redis races on the options of connections that share one.
		l.lender, l.greeting = d.WithTimeout(l.ioTimeout), &greeting{}
		l.lender.AddHook(l.greeting)
	}
	return l
}

// learn records which process answers for n, and logs what is wrong with a new one.
func (s *Set) learn(n *Node, server *Server) {
	if server == nil || server == n.Server() {
		return
	}
	before := n.server.Swap(server)
	// A cluster answers from many processes in turn.
	if _, single := n.client.(direct); before != nil && (before.ID == server.ID || !single) {
		return
	}
	if before != nil {
		s.log.Warn("redlock: node has restarted or failed over", "node", n.name)
	}
	switch {
	case server.ID == "":
		s.log.Warn("redlock: INFO is denied, so the restart rule cannot protect this node", "node", n.name)
		return
	case server.Replica:
		s.log.Warn("redlock: node is a replica, and has no vote", "node", n.name)
	case server.Evicts:
		s.log.Warn("redlock: node can evict locks; set maxmemory-policy to noeviction", "node", n.name)
	}
	for _, other := range s.Nodes {
		if known := other.Server(); other != n && known != nil && known.ID == server.ID {
			s.log.Warn("redlock: two nodes are the same server, and have one vote", "node", n.name, "other", other.name)
		}
	}
}

// Close sends what is queued to the nodes that answer, and stops. It takes no
// longer than limit. A goroutine that is reading from a silent node through a
// client that we do not own ends within IOTimeout.
func (s *Set) Close(limit time.Duration) {
	start := time.Now()
	for _, n := range s.Nodes {
		n.onRetry() // a last chance for the releases that are owed
	}
	for _, n := range s.Nodes {
		for !n.flushed() && time.Since(start) < limit*3/4 {
			time.Sleep(time.Millisecond)
		}
	}
	for _, n := range s.Nodes {
		n.close()
	}
	s.cancel()
	// Lanes first, as go-redis complains of a connection that returns to a closed pool.
	// Closing the clients then interrupts those that are still reading.
	finishWithin(limit/16, s.running.Wait)
	finishWithin(min(limit/8, limit-time.Since(start)), func() {
		if s.owned {
			for _, n := range s.Nodes {
				_ = n.client.Close() // nothing is left that a failure could lose
			}
		}
		s.running.Wait()
	})
}

// finishWithin starts f, and waits for it no longer than limit.
func finishWithin(limit time.Duration, f func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	select {
	case <-done:
	case <-time.After(limit):
	}
}
