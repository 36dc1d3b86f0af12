package rig

import (
	"bytes"
	"net"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// tap records the requests of one connection through a proxy, and springs the proxy's trap.
// The proxy's mutex guards it.
type tap struct {
	proxy   *Proxy
	client  net.Conn
	forgets int   // the proxy's, when the connection began
	trap    *Trap // the one that has caught it
}

func (p *Proxy) taps(client net.Conn) (requests, replies testbed.Tap) {
	p.mu.Lock()
	defer p.mu.Unlock()
	t := &tap{proxy: p, client: client, forgets: p.forgets}
	return t.request, t.reply
}

func (t *tap) forgotten() bool { return t.forgets != t.proxy.forgets }

func (t *tap) request(data []byte) testbed.Chunk {
	p := t.proxy
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, data...)
	if t.forgotten() {
		return testbed.Chunk{}
	}
	c := testbed.Chunk{Data: data}
	if p.trap != nil && bytes.Contains(data, []byte(p.trap.text)) {
		t.trap, p.trap = p.trap, nil
		t.trap.caught <- string(data)
		if t.trap.fault == HoldRequest || t.trap.fault == StrandRequest {
			c.Hold = t.trap.released
		}
		if t.trap.fault == StrandRequest {
			_ = t.client.Close()
		}
	}
	return c
}

func (t *tap) reply(data []byte) testbed.Chunk {
	t.proxy.mu.Lock()
	defer t.proxy.mu.Unlock()
	switch {
	case t.forgotten():
		return testbed.Chunk{}
	case t.trap != nil && t.trap.fault != HoldRequest:
		return testbed.Chunk{HangUp: t.trap.fault == LoseReply}
	default:
		return testbed.Chunk{Data: data}
	}
}
