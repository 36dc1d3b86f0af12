package network

import (
	"math/rand/v2"
	"sync/atomic"
	"time"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
)

// Condition is what a link does to its traffic. The zero value lets all through.
type Condition struct {
	// Cut holds traffic back and delivers it on healing, as TCP does.
	Cut bool
	// Latency is added in each direction, and ReplyLatency to replies alone.
	Latency, ReplyLatency time.Duration
	// LoseRequests delivers only what the server sends. Connections that lost any are reset on healing.
	LoseRequests bool
	// LoseReplies delivers requests only. Connections that lost any are reset on healing.
	LoseReplies bool
	// ResetChance is the chance that a connection is reset in place of a request or a reply.
	ResetChance float64
}

// Blocks reports whether a request over such a link may go unanswered.
func (c Condition) Blocks() bool {
	return c.Cut || c.LoseRequests || c.LoseReplies || c.ResetChance > 0
}

type link struct {
	proxy  *toxiproxy.Proxy
	state  atomic.Pointer[state]
	closed <-chan struct{}
	// translated is set on a link to a Sentinel: see translator.
	translated atomic.Pointer[map[string]string]
}

type state struct {
	Condition
	over chan struct{} // closed when the next state begins
}

func (l *link) set(c Condition) {
	if old := l.state.Swap(&state{c, make(chan struct{})}); old != nil {
		close(old.over)
	}
}

// valve is a toxic that stays in place and follows its link's condition. Of the
// stock toxics, none delivers after a partition, and those that close a
// connection strand its goroutines.
type valve struct {
	link    *link
	replies bool
}

// GetBufferSize lets chunks queue, so that their latencies do not add up.
func (*valve) GetBufferSize() int { return 64 }

// Pipe carries one direction of one connection.
func (v *valve) Pipe(stub *toxics.ToxicStub) {
	v.forward(stub)
	stub.Close()
	for range stub.Input { // lets the stages before this one finish
	}
}

func (v *valve) forward(stub *toxics.ToxicStub) {
	var names *translator
	if links := v.link.translated.Load(); links != nil && v.replies {
		names = &translator{links: *links}
	}
	for chunk := range stub.Input {
		if names != nil {
			if chunk.Data = names.translate(chunk.Data); chunk.Data == nil {
				continue
			}
		}
		s := v.link.state.Load()
		for ; s.Cut; s = v.link.state.Load() {
			if !v.outlast(s) {
				return
			}
		}
		if (s.LoseReplies && v.replies) || (s.LoseRequests && !v.replies) {
			v.outlast(s)
			return
		}
		if rand.Float64() < s.ResetChance {
			return
		}
		latency := s.Latency
		if v.replies {
			latency += s.ReplyLatency
		}
		time.Sleep(time.Until(chunk.Timestamp.Add(latency)))
		select {
		case stub.Output <- chunk:
		case <-v.link.closed:
			return
		}
	}
}

// outlast waits for the end of s, and reports false if the mesh closed first.
func (v *valve) outlast(s *state) bool {
	select {
	case <-s.over:
		return true
	case <-v.link.closed:
		return false
	}
}
