package rig

import (
	"bytes"
	"context"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Proxy is a network link to one server that a test can slow down or break.
// It keeps all requests in memory, for Count.
type Proxy struct {
	t        testing.TB
	target   string
	listener net.Listener
	ctx      context.Context // ends with the test
	workers  sync.WaitGroup

	mu           sync.Mutex
	requestDelay time.Duration
	replyDelay   time.Duration
	passable     chan struct{} // closed, except during a cut
	refusing     bool
	trap         *Trap
	streams      map[*stream]struct{}
	requests     []byte
}

// NewProxy starts a proxy to target, which is a server of the same test.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	p := &Proxy{
		t: t, target: target, listener: listener, ctx: ctx,
		passable: make(chan struct{}), streams: map[*stream]struct{}{},
	}
	close(p.passable)
	p.workers.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			p.workers.Go(func() { p.serve(conn) })
		}
	})
	t.Cleanup(func() {
		stop()
		_ = listener.Close()
		p.workers.Wait()
	})
	return p
}

// Addr returns the host:port that clients dial.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Delay sets the latency of each direction. It does not limit throughput.
func (p *Proxy) Delay(requests, replies time.Duration) {
	p.change(func() { p.requestDelay, p.replyDelay = requests, replies })
}

// Cut stalls all traffic until Heal, as a partition does. Nothing is closed.
func (p *Proxy) Cut() {
	p.change(func() {
		if !p.isCut() {
			p.passable = make(chan struct{})
		}
	})
}

// Reset closes the open connections, and discards what is on its way.
func (p *Proxy) Reset() {
	p.change(func() {
		for s := range p.streams {
			s.close()
		}
	})
}

// Refuse closes the open connections, and each new one until Heal.
func (p *Proxy) Refuse() {
	p.change(func() { p.refusing = true })
	p.Reset()
}

// Heal undoes Cut and Refuse.
func (p *Proxy) Heal() {
	p.change(func() {
		p.refusing = false
		if p.isCut() {
			close(p.passable)
		}
	})
}

// Count returns how often text has occurred in clients' requests, delivered or not.
func (p *Proxy) Count(text string) int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return bytes.Count(p.requests, []byte(text))
}

// Requests returns all that clients have sent so far, in order.
func (p *Proxy) Requests() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.requests)
}

func (p *Proxy) change(f func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	f()
}

func (p *Proxy) isCut() bool {
	select {
	case <-p.passable:
		return false
	default:
		return true
	}
}
