package rig

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// Proxy is a network link to one server that a test can slow down or break.
// It keeps all requests in memory, for Count.
type Proxy struct {
	t    testing.TB
	link *testbed.Proxy

	mu        sync.Mutex
	condition testbed.Condition
	trap      *Trap
	forgets   int // how often its open connections were forgotten
	requests  []byte
}

// NewProxy starts a proxy to target, which is a server of the same test.
func NewProxy(t testing.TB, target string) *Proxy {
	t.Helper()
	p := &Proxy{t: t}
	var err error
	p.link, err = testbed.NewProxy(target, testbed.ProxyOptions{Taps: p.taps})
	require.NoError(t, err)
	t.Cleanup(p.link.Close)
	return p
}

// Addr returns the host:port that clients dial.
func (p *Proxy) Addr() string { return p.link.Addr() }

// Delay sets the latency of each direction. It does not limit throughput.
func (p *Proxy) Delay(requests, replies time.Duration) {
	p.setCondition(func(c *testbed.Condition) { c.RequestLatency, c.ReplyLatency = requests, replies })
}

// Cut stalls all traffic until Heal, as a partition does. Nothing is closed.
func (p *Proxy) Cut() { p.setCondition(func(c *testbed.Condition) { c.Cut = true }) }

// Reset closes the open connections, and discards what is on its way.
func (p *Proxy) Reset() { p.link.Reset() }

// Refuse closes the open connections, and each new one until Heal.
func (p *Proxy) Refuse() {
	p.setCondition(func(c *testbed.Condition) { c.Refuse = true })
	p.Reset()
}

// Heal undoes Cut and Refuse.
func (p *Proxy) Heal() {
	p.setCondition(func(c *testbed.Condition) { c.Cut, c.Refuse = false, false })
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

func (p *Proxy) setCondition(edit func(*testbed.Condition)) {
	p.change(func() {
		edit(&p.condition)
		p.link.Set(p.condition)
	})
}
