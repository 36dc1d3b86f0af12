package rig

import (
	"bytes"
	"context"
	"net"
	"time"
)

// stream is one connection through a proxy.
type stream struct {
	client net.Conn
	ctx    context.Context
	close  context.CancelFunc
	trap   *Trap // the trap that has caught it, guarded by the proxy's mutex
	silent bool  // nothing passes any more, guarded likewise
}

// chunk is the bytes of one read, and what is to become of them.
type chunk struct {
	data   []byte
	due    time.Time
	held   <-chan struct{} // if not nil, it waits until this is closed
	hangUp bool
}

func (p *Proxy) serve(client net.Conn) {
	defer func() { _ = client.Close() }()
	s := &stream{client: client}
	s.ctx, s.close = context.WithCancel(p.ctx)
	defer s.close()

	var refused bool
	var target string
	p.change(func() { refused, target, p.streams[s] = p.refusing, p.target, struct{}{} })
	defer p.change(func() { delete(p.streams, s) })
	if refused {
		return
	}
	server, err := new(net.Dialer).DialContext(s.ctx, "tcp", target)
	if err != nil {
		return
	}
	defer func() { _ = server.Close() }()

	p.relay(s, client, server, p.planRequest)
	p.relay(s, server, client, p.planReply)
	<-s.ctx.Done()
}

func (p *Proxy) planRequest(s *stream, data []byte) chunk {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.requests = append(p.requests, data...)
	if s.silent {
		return chunk{}
	}
	c := chunk{data: data, due: time.Now().Add(p.requestDelay)}
	if p.trap != nil && bytes.Contains(data, []byte(p.trap.text)) {
		s.trap, p.trap = p.trap, nil
		s.trap.caught <- string(data)
		if s.trap.fault == HoldRequest || s.trap.fault == StrandRequest {
			c.held = s.trap.released
		}
		if s.trap.fault == StrandRequest {
			_ = s.client.Close()
		}
	}
	return c
}

func (p *Proxy) planReply(s *stream, data []byte) chunk {
	p.mu.Lock()
	defer p.mu.Unlock()
	if s.silent {
		return chunk{}
	}
	c := chunk{data: data, due: time.Now().Add(p.replyDelay)}
	if s.trap != nil && s.trap.fault != HoldRequest {
		c.data, c.hangUp = nil, s.trap.fault == LoseReply
	}
	return c
}

// relay copies one direction. Reading runs ahead of writing, so that a delay is
// paid once and not for each chunk in turn.
func (p *Proxy) relay(s *stream, from, to net.Conn, plan func(*stream, []byte) chunk) {
	chunks := make(chan chunk, 1024)
	p.workers.Go(func() {
		defer close(chunks)
		buf := make([]byte, 32<<10)
		for {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			select {
			case chunks <- plan(s, bytes.Clone(buf[:n])):
			case <-s.ctx.Done():
				return
			}
		}
	})
	p.workers.Go(func() {
		defer s.close()
		for c := range chunks {
			if !p.wait(s, c) || c.hangUp {
				return
			}
			if _, err := to.Write(c.data); err != nil {
				return
			}
		}
	})
}

// wait blocks until c may pass, and reports whether the stream is still open.
func (p *Proxy) wait(s *stream, c chunk) bool {
	select {
	case <-time.After(time.Until(c.due)):
	case <-s.ctx.Done():
	}
	var passable <-chan struct{}
	p.change(func() { passable = p.passable })
	for _, gate := range []<-chan struct{}{c.held, passable} {
		if gate != nil {
			select {
			case <-gate:
			case <-s.ctx.Done():
			}
		}
	}
	return s.ctx.Err() == nil
}
