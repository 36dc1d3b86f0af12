package memnode

import (
	"bytes"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"time"
)

// pipeEnd is one end of an in-memory connection whose writes never block. With
// net.Pipe, a client that is still writing a long pipeline and a server that is
// already answering it wait for each other for ever.
type pipeEnd struct {
	addr    pipeAddr
	peer    *pipeEnd
	changed *sync.Cond // shared by both ends; its lock guards the fields below

	inbox   bytes.Buffer
	readBy  time.Time
	writeBy time.Time
	closed  bool
}

func newPipe(addr string) (near, far *pipeEnd) {
	changed := sync.NewCond(new(sync.Mutex))
	near = &pipeEnd{addr: pipeAddr(addr), changed: changed}
	far = &pipeEnd{addr: pipeAddr(addr), changed: changed, peer: near}
	near.peer = far
	return near, far
}

func (e *pipeEnd) Read(b []byte) (int, error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	for {
		switch {
		case e.closed:
			return 0, e.opError("read", net.ErrClosed)
		case passed(e.readBy):
			return 0, e.opError("read", os.ErrDeadlineExceeded)
		case e.inbox.Len() > 0:
			return e.inbox.Read(b)
		case e.peer.closed:
			return 0, io.EOF
		}
		e.awaitChange()
	}
}

// awaitChange waits for a change to either end, or for the read deadline.
func (e *pipeEnd) awaitChange() {
	if !e.readBy.IsZero() {
		alarm := time.AfterFunc(time.Until(e.readBy), func() { _ = e.change(func() {}) })
		defer alarm.Stop()
	}
	e.changed.Wait()
}

func (e *pipeEnd) Write(b []byte) (int, error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	switch {
	case e.closed:
		return 0, e.opError("write", net.ErrClosed)
	case passed(e.writeBy):
		return 0, e.opError("write", os.ErrDeadlineExceeded)
	case e.peer.closed:
		return 0, e.opError("write", syscall.EPIPE)
	}
	e.changed.Broadcast()
	return e.peer.inbox.Write(b)
}

// change applies f to an open end and wakes the readers of both.
func (e *pipeEnd) change(f func()) error {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	if e.closed {
		return net.ErrClosed
	}
	f()
	e.changed.Broadcast()
	return nil
}

// Close leaves what was written for the other end to read, as TCP does.
func (e *pipeEnd) Close() error { return e.change(func() { e.closed = true }) }

func (e *pipeEnd) SetDeadline(t time.Time) error {
	return e.change(func() { e.readBy, e.writeBy = t, t })
}
func (e *pipeEnd) SetReadDeadline(t time.Time) error  { return e.change(func() { e.readBy = t }) }
func (e *pipeEnd) SetWriteDeadline(t time.Time) error { return e.change(func() { e.writeBy = t }) }
func (e *pipeEnd) LocalAddr() net.Addr                { return e.addr }
func (e *pipeEnd) RemoteAddr() net.Addr               { return e.addr }

// SyscallConn is how go-redis asks whether a pooled connection is still good.
// Without it, each one would fail a command after a restart; sockets do not.
func (e *pipeEnd) SyscallConn() (syscall.RawConn, error) {
	e.changed.L.Lock()
	defer e.changed.L.Unlock()
	if e.peer.closed {
		return nil, io.EOF
	}
	return quietSocket{}, nil
}

func (e *pipeEnd) opError(op string, err error) error {
	return &net.OpError{Op: op, Net: e.addr.Network(), Addr: e.addr, Err: err}
}

func passed(deadline time.Time) bool {
	return !deadline.IsZero() && !time.Now().Before(deadline)
}

// quietSocket has no descriptor, and shows nothing amiss to whoever peeks at it.
type quietSocket struct{}

func (quietSocket) Read(func(uintptr) bool) error  { return nil }
func (quietSocket) Write(func(uintptr) bool) error { return errors.ErrUnsupported }
func (quietSocket) Control(func(uintptr)) error    { return errors.ErrUnsupported }

type pipeAddr string

func (pipeAddr) Network() string  { return "memory" }
func (a pipeAddr) String() string { return string(a) }
