package rig

import "testing"

// Fault is what a Trap does to the request that it catches.
type Fault int

const (
	// HoldRequest keeps the request, and those behind it on its connection, from
	// the server until Release. They arrive even if the client has hung up.
	HoldRequest Fault = iota
	// LoseReply lets the server run the request, and closes the connection when
	// the reply is due.
	LoseReply
	// DropReplies lets the server run the request. The connection stays open and
	// never carries a reply again.
	DropReplies
	// StrandRequest is HoldRequest, and also closes the client's end of the
	// connection, so that the client asks again on a new one.
	StrandRequest
)

// Trap is a fault that strikes one request. Other connections are not affected.
type Trap struct {
	t        testing.TB
	text     string
	fault    Fault
	caught   chan string
	released chan struct{}
}

// Trap sets a trap for the next request that contains text.
func (p *Proxy) Trap(text string, fault Fault) *Trap {
	trap := &Trap{t: p.t, text: text, fault: fault, caught: make(chan string, 1), released: make(chan struct{})}
	p.change(func() { p.trap = trap })
	return trap
}

// Await waits for the trap's catch, and returns its bytes. Call it once.
func (t *Trap) Await() string {
	t.t.Helper()
	return Receive(t.t, "a request containing "+t.text, t.caught)
}

// Release lets a held request go on. Call it once.
func (t *Trap) Release() { close(t.released) }
