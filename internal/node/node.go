// Package node turns a Redis endpoint into one voter. A Node sends requests in batches,
// keeps the order of those that can store or free one name, answers each within a bounded
// time, and says which server process the answer came from.
//
// No mutex is held while a [Listener] is called, so a listener may send.
package node

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

var (
	errClosed = errors.New("the client is closed")

	tooLate       = unknown(errors.New("not sent: it would have come too late"))
	tooEarly      = unknown(errors.New("it has yet to store the lock"))
	queueFull     = unknown(fmt.Errorf("not sent: %d acquires are queued already", maxQueuedAcquires))
	nothingToFree = &Answer{Vote: quorum.No}
)

// Node is one voter. It has one [Server], or for a Cluster one for each shard, so that
// shards fail apart.
type Node struct {
	transport.Endpoint
	set   *Set
	index int

	servers atomic.Pointer[[]*Server] // by shard; it only grows
	growing sync.Mutex
	closed  bool // guarded by growing

	census   atomic.Pointer[census]
	censusMu sync.Mutex // held while one is taken
}

// Send queues a request. It never blocks, and may answer before it returns.
func (n *Node) Send(r *Request) {
	if r.Kind.stores() {
		r.Trail.storing.Add(n.index)
	}
	n.For(r.Key).send(entry{Request: r})
}

// For returns the server that has a key.
func (n *Node) For(key string) *Server { return n.Shard(n.Route(key)) }

// Shard returns the server of one of the endpoint's shards.
func (n *Node) Shard(shard int) *Server {
	if servers := n.knownServers(); shard < len(servers) {
		return servers[shard]
	}
	n.growing.Lock()
	defer n.growing.Unlock()
	servers := slices.Clip(n.knownServers())
	for len(servers) <= shard {
		s := newServer(n, len(servers))
		if n.closed {
			s.close()
		}
		servers = append(servers, s)
	}
	n.servers.Store(&servers)
	return servers[shard]
}

// knownServers returns those that have been used so far.
func (n *Node) knownServers() []*Server {
	if servers := n.servers.Load(); servers != nil {
		return *servers
	}
	return nil
}

func (n *Node) close() {
	n.growing.Lock()
	n.closed = true
	n.growing.Unlock()
	for _, s := range n.knownServers() {
		s.close()
	}
}
