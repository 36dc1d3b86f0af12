package testbed

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// Condition is what a link does to its traffic. The zero value lets all through.
type Condition struct {
	// RequestLatency and ReplyLatency do not limit throughput: any amount of data can be on its way.
	RequestLatency, ReplyLatency time.Duration
	// Cut holds traffic back and delivers it on healing, as TCP does in a partition.
	Cut bool
	// Refuse closes each new connection.
	Refuse bool
	// LoseRequests and LoseReplies deliver nothing in one direction. Connections that lost
	// anything are closed on healing.
	LoseRequests, LoseReplies bool
	// ResetChance is the chance that a connection is closed in place of a request or a reply.
	ResetChance float64
}

// Blocks reports whether a request over such a link may go unanswered.
func (c Condition) Blocks() bool {
	return c.Cut || c.Refuse || c.LoseRequests || c.LoseReplies || c.ResetChance > 0
}

// Chunk is the bytes of one read, and what is to become of them.
type Chunk struct {
	Data []byte
	// Hold, if not nil, keeps it and all that is behind it waiting until the channel is closed.
	Hold <-chan struct{}
	// HangUp closes the connection in its place.
	HangUp bool
}

// A Tap sees each chunk of one direction of one connection as it arrives, and decides what becomes
// of it. It must not keep data.
type Tap func(data []byte) Chunk

// ProxyOptions is what a proxy does throughout its life.
type ProxyOptions struct {
	// Taps, if not nil, is called for each new connection. Either result may be nil.
	Taps func(client net.Conn) (requests, replies Tap)
	// Abort makes every close a TCP reset.
	Abort bool
}

// Proxy is a link to a server, on a loopback port. Its methods are safe for concurrent use.
type Proxy struct {
	options  ProxyOptions
	listener net.Listener
	running  sync.WaitGroup
	spell    atomic.Pointer[spell]

	mu     sync.Mutex
	target string
	open   context.Context // of the connections since the last Reset
	hangUp context.CancelFunc
}

// spell is a condition for as long as it lasts.
type spell struct {
	Condition
	over chan struct{} // closed when the next begins
}

// NewProxy starts a clear link to target.
func NewProxy(target string, options ProxyOptions) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{options: options, listener: listener, target: target}
	p.spell.Store(&spell{over: make(chan struct{})})
	p.open, p.hangUp = context.WithCancel(context.Background())
	p.running.Go(p.accept)
	return p, nil
}

// Addr returns the host:port that clients dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Set puts the link, and its open connections, in a condition.
func (p *Proxy) Set(c Condition) { close(p.spell.Swap(&spell{c, make(chan struct{})}).over) }

// MoveTo leads new connections to another target. Open ones stay where they are, as they do
// when a DNS name changes.
func (p *Proxy) MoveTo(target string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.target = target
}

// Reset closes the open connections, and discards what is on its way.
func (p *Proxy) Reset() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open.Err() == nil { // or else the proxy is closed
		p.hangUp()
		p.open, p.hangUp = context.WithCancel(context.Background())
	}
}

// Close ends every connection, and waits for the proxy's goroutines. It may be called again.
func (p *Proxy) Close() {
	_ = p.listener.Close() // fails only if it is closed
	p.mu.Lock()
	p.hangUp()
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		p.running.Go(func() { p.serve(client) })
	}
}

// serve returns when the connection is over. How it ended is the client's to find out.
func (p *Proxy) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	p.mu.Lock()
	ctx, target := p.open, p.target
	p.mu.Unlock()
	if p.spell.Load().Refuse {
		return
	}
	requests, replies := &relay{spell: &p.spell}, &relay{spell: &p.spell, replies: true}
	if p.options.Taps != nil {
		requests.tap, replies.tap = p.options.Taps(client)
	}
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	if p.options.Abort {
		_, _ = client.(*net.TCPConn).SetLinger(0), server.(*net.TCPConn).SetLinger(0)
	}
	stop := context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })
	defer stop()

	var relays sync.WaitGroup
	relays.Go(func() { requests.run(ctx, client, server) })
	replies.run(ctx, server, client)
	relays.Wait()
}
