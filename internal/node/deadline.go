package node

import (
	"fmt"
	"runtime"
	"time"
)

// turnsPerExchange is how often a goroutine may have to wait for a processor during one
// exchange, if that includes a dial and a handshake.
const turnsPerExchange = 8

// deadline is the time that a server has to answer. It leaves out this process's own
// delays: when the processors are busy, or the process was paused, an answer can lie in
// the socket unread, and the server is not to blame.
type deadline struct {
	start, due time.Time
	timeout    time.Duration
}

func newDeadline(timeout time.Duration) deadline {
	now := time.Now()
	return deadline{start: now, due: now.Add(timeout), timeout: timeout}
}

// extend is called once the deadline is due. It measures how long a goroutine now waits
// for its turn, and returns how much longer that entitles the server to, if at all.
func (d *deadline) extend() time.Duration {
	// A timer's goroutine runs at once. One that a socket wakes joins the back of the run
	// queue, as one that yields does. A single yield can be lucky.
	late := time.Since(d.due)
	runtime.Gosched()
	runtime.Gosched()
	lag := time.Since(d.due)
	// A timer that is very late tells of a pause, which happened once and not at each turn.
	paused := max(0, late-d.timeout/4)
	d.due = d.start.Add(d.timeout + paused + turnsPerExchange*(lag-paused))
	return time.Until(d.due)
}

func (d *deadline) missed() error { return fmt.Errorf("no answer within %v", d.timeout) }
