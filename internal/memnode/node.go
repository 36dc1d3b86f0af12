// Package memnode runs one Redis master inside this process, on miniredis.
//
// Its keys expire as time passes, it answers INFO as a real master does, and it
// can be stopped, restarted and frozen. A node made by [New] uses no socket, so
// it works in a testing/synctest bubble, on the bubble's clock.
//
// Unlike Redis, it can expire a key in the middle of a script when it runs on
// the real clock, and it answers INFO even before AUTH or inside MULTI.
package memnode

import (
	"fmt"
	"net"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// firstUptime is how long a new node claims to have been up, so that it is not
// taken for one that has just restarted and forgotten its locks.
const firstUptime = 365 * 24 * time.Hour

// lastID numbers the nodes without a port, whose addresses must still differ.
var lastID atomic.Int64

// Node is one in-process server. Its methods are safe for concurrent use.
type Node struct {
	addr      string
	listener  net.Listener // nil without a port
	accepting sync.WaitGroup

	mu      sync.Mutex
	proc    *process // the latest, running or not
	clients []*redis.Client
	closed  bool
}

// New starts a node that is reached through [Node.Dial] or [Node.Client] only.
func New() *Node { return NewOnClock(nil) }

// NewOnClock is [New] for a node that takes TIME, uptime and expiry from a clock
// of its own. It reads that clock as requests arrive, which is exact in a bubble.
func NewOnClock(clock func() time.Time) *Node {
	return &Node{
		addr: fmt.Sprintf("memnode-%d.invalid:6379", lastID.Add(1)),
		proc: startProcess(clock, firstUptime, ""),
	}
}

// Listen starts a node that also serves a free loopback port. The port stays
// bound until Close, so that no other server can take it: a stopped node hangs
// up on whoever connects.
func Listen() (*Node, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	n := &Node{addr: l.Addr().String(), listener: l, proc: startProcess(nil, firstUptime, "")}
	n.accepting.Go(n.accept)
	return n, nil
}

func (n *Node) accept() {
	for {
		conn, err := n.listener.Accept()
		if err != nil {
			return
		}
		n.current().serve(conn)
	}
}

func (n *Node) current() *process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.proc
}

// Addr returns the node's host:port. Without a port it is only a unique label.
func (n *Node) Addr() string { return n.addr }

// Miniredis returns the store, to read or plant keys. Restart replaces it.
// Its SetError and its server's SetPreHook displace the node's answer to INFO.
func (n *Node) Miniredis() *miniredis.Miniredis {
	p := n.current()
	p.tick()
	return p.store
}

// Dial opens a buffered in-memory connection. A stopped node refuses it.
func (n *Node) Dial() (net.Conn, error) {
	near, far := newPipe(n.addr)
	if !n.current().serve(far) {
		return nil, near.opError("dial", syscall.ECONNREFUSED)
	}
	return near, nil
}

// Freeze makes the node stop reading, like a paused process: connections and
// requests queue up, and keys go on ageing. Requests it has already read finish.
func (n *Node) Freeze() { n.current().setFrozen(true) }

// Thaw ends a freeze. What has queued up runs, even if its sender has hung up.
func (n *Node) Thaw() { n.current().setFrozen(false) }

// Stop kills the node: its connections break and queued requests never run.
func (n *Node) Stop() { n.current().kill() }

// Restart stops the node if it runs, and starts it empty and thawed, with a new
// run_id and an uptime of zero. After Close it does nothing.
func (n *Node) Restart() { n.replace(0, "") }

// Failover is Restart for a replica that takes over: it has long been up, says that it was
// promoted, and had heard of no key.
func (n *Node) Failover() {
	n.replace(firstUptime, newID())
}

func (n *Node) replace(uptime time.Duration, earlierHistory string) {
	n.Stop()
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.closed && !n.proc.alive() { // a concurrent Restart may have come first
		n.proc = startProcess(n.proc.clock, uptime, earlierHistory)
	}
}

// Close stops the node for good, frees its port and closes the clients that
// [Node.Client] made. It may be called again.
func (n *Node) Close() {
	n.mu.Lock()
	clients := n.clients
	n.clients, n.closed = nil, true
	n.mu.Unlock()

	for _, c := range clients {
		_ = c.Close() // fails only if its user has closed it
	}
	if n.listener != nil {
		_ = n.listener.Close()
		n.accepting.Wait()
	}
	n.Stop()
}
