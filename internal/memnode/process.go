package memnode

import (
	"crypto/rand"
	"encoding/hex"
	"net"
	"sync"
	"time"

	"github.com/alicebob/miniredis/v2"
)

// process is one life of a node, from a start to the next stop.
type process struct {
	store *miniredis.Miniredis
	runID string
	// The IDs of what it replicates and, if it was promoted, of what it did before.
	history, earlierHistory string
	clock                   func() time.Time // nil for time.Now
	started                 time.Time

	mu      sync.Mutex
	changed sync.Cond
	frozen  bool
	dead    bool
}

func newID() string {
	var id [20]byte
	rand.Read(id[:])
	return hex.EncodeToString(id[:])
}

func startProcess(clock func() time.Time, uptime time.Duration, earlierHistory string) *process {
	p := &process{store: miniredis.NewMiniRedis(), runID: newID(), history: newID(), earlierHistory: earlierHistory, clock: clock}
	p.started = p.now().Add(-uptime)
	p.changed.L = &p.mu
	p.tick()
	p.store.ClockTTL(true)

	// Dial is the only way to start miniredis without a socket.
	conn, err := p.store.Dial()
	if err != nil {
		panic("memnode: miniredis did not start: " + err.Error())
	}
	_ = conn.Close()
	p.store.Server().SetPreHook(p.answerInfo)
	return p
}

// tick brings the store's clock up to date, if it has one of its own.
func (p *process) tick() {
	if p.clock != nil {
		p.store.SetTime(p.clock())
	}
}

func (p *process) now() time.Time {
	if p.clock != nil {
		return p.clock()
	}
	return time.Now()
}

// serve takes over conn. A dead process closes it and reports false.
func (p *process) serve(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.dead {
		_ = conn.Close()
		return false
	}
	p.store.Server().ServeConn(servedConn{conn, p})
	return true
}

func (p *process) alive() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return !p.dead
}

func (p *process) setFrozen(frozen bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.frozen = frozen
	p.changed.Broadcast()
}

// awaitThaw blocks during a freeze, and reports whether the process lives.
func (p *process) awaitThaw() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.frozen && !p.dead {
		p.changed.Wait()
	}
	return !p.dead
}

// kill returns once every connection is closed and no command is running.
func (p *process) kill() {
	p.mu.Lock()
	p.dead = true
	p.changed.Broadcast()
	p.mu.Unlock()

	// Not store.Close: it drops the server from under scripts that still run.
	p.store.CtxCancel()
	p.store.Server().Close()
}

// servedConn holds back input during a freeze. Blocking inside a command
// instead would leave others waiting on a mutex, which stops a bubble's clock.
type servedConn struct {
	net.Conn
	proc *process
}

func (c servedConn) Read(b []byte) (int, error) {
	n, err := c.Conn.Read(b)
	if !c.proc.awaitThaw() {
		return 0, net.ErrClosed
	}
	c.proc.tick()
	return n, err
}
