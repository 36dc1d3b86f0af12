package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

// Config is what the nodes of a set share.
type Config struct {
	// Timeout is how long a server may take over a batch before it counts as down.
	Timeout time.Duration
	// Log must not block, as it is used under mutexes.
	Log *slog.Logger
	Now clock.Source
	// Need is that of the client's default lock.
	Need reign.Need
	// Acks is the number of replicas that must acknowledge a yes.
	Acks int
	// Exchanged, if set, is told how each batch went.
	Exchanged func(node string, took time.Duration, err error)
}

// IOTimeout is how long a silent connection is kept. It is well past the node
// time-out, because a request that outlives its connection can leave a key behind.
func (c *Config) IOTimeout() time.Duration { return max(3*time.Second, 2*c.Timeout) }

// Set is all the nodes of one client.
type Set struct {
	Config
	Nodes []*Node

	ctx     context.Context // ends at Close
	cancel  context.CancelFunc
	running sync.WaitGroup
	news    chan struct{}
	// settled has a signal after a lane has run out of work or a server has failed, for Close.
	settled chan struct{}
}

// CheckSize returns an error unless a set can have this many nodes.
func CheckSize(nodes int) error {
	switch {
	case nodes == 0:
		return errors.New("no nodes were given")
	case nodes > maxNodes:
		return fmt.Errorf("%d nodes were given, and the limit is %d", nodes, maxNodes)
	default:
		return nil
	}
}

// NewSet starts to connect in the background. The number of endpoints must pass CheckSize.
func NewSet(endpoints []transport.Endpoint, config Config) *Set {
	s := &Set{Config: config, news: make(chan struct{}, 1), settled: make(chan struct{}, 1)}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	for i, endpoint := range endpoints {
		s.Nodes = append(s.Nodes, &Node{Endpoint: endpoint, set: s, index: i})
	}
	for _, n := range s.Nodes {
		n.Shard(0).onRetry()
	}
	return s
}

// Go runs a task in the background. Close ends its context, and waits for it.
func (s *Set) Go(task func(context.Context)) { s.running.Go(func() { task(s.ctx) }) }

// Poll has every server asked who it is.
func (s *Set) Poll() {
	for _, n := range s.Nodes {
		for _, shard := range n.Shards() {
			n.Shard(shard).poll()
		}
	}
}

// News has a signal after a server has begun another reign, or is up again. It is for one reader.
func (s *Set) News() <-chan struct{} { return s.news }

// servers yields those of all nodes.
func (s *Set) servers(yield func(*Server) bool) {
	for _, n := range s.Nodes {
		for _, server := range n.knownServers() {
			if !yield(server) {
				return
			}
		}
	}
}

// MajorityUp reports whether enough nodes take requests about a key for a round to succeed.
func (s *Set) MajorityUp(key string) bool {
	up := 0
	for _, n := range s.Nodes {
		if n.For(key).Up() {
			up++
		}
	}
	return quorum.Enough(up, len(s.Nodes))
}

// Patience is how long a node that is in order could still take to answer.
func (s *Set) Patience() time.Duration {
	var slowest time.Duration
	for server := range s.servers {
		slowest = max(slowest, server.RoundTrip())
	}
	return 20*time.Millisecond + 3*slowest
}

// Clock returns the median of the nodes' clocks, in microseconds, as a request about a key
// would find them now. It is zero if none is known.
func (s *Set) Clock(key string) int64 {
	now, clocks := time.Now(), make([]int64, 0, 8)
	for _, n := range s.Nodes {
		server := n.For(key)
		if p := server.Process(); p != nil && p.Clock != 0 {
			clocks = append(clocks, p.Clock+(now.Sub(p.Seen)+server.RoundTrip()).Microseconds())
		}
	}
	if len(clocks) == 0 {
		return 0
	}
	slices.Sort(clocks)
	return clocks[len(clocks)/2]
}

// Closed reports whether Close has stopped the nodes.
func (s *Set) Closed() bool { return s.ctx.Err() != nil }

// Close sends what is queued to the nodes that answer, and stops. It takes no longer
// than limit. A goroutine that is reading from a silent node through an endpoint that
// we do not own ends within IOTimeout.
func (s *Set) Close(limit time.Duration) {
	start := time.Now()
	for server := range s.servers {
		server.onRetry() // a last chance for the releases that are owed
	}
	s.awaitFlush(limit * 3 / 4)
	for _, n := range s.Nodes {
		n.close()
	}
	s.cancel()
	// Lanes first, as go-redis complains of a connection that returns to a closed pool.
	// Closing the endpoints then interrupts those that are still reading.
	pause.Within(context.Background(), limit/16, s.running.Wait)
	pause.Within(context.Background(), min(limit/8, limit-time.Since(start)), func() {
		for _, n := range s.Nodes {
			_ = n.Close() // nothing is left that a failure could lose
		}
		s.running.Wait()
	})
}

// awaitFlush returns when no server has anything left to send, or after limit.
func (s *Set) awaitFlush(limit time.Duration) {
	timeout := time.After(limit)
	for server := range s.servers {
		for !server.flushed() {
			select {
			case <-s.settled:
			case <-timeout:
				return
			}
		}
	}
}
