package node

import (
	"cmp"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
)

var errMultiPrimary = errors.New("it is an active replica, whose peers grant the same names: list servers that do not replicate to each other")

// Screen implements [transport.Gate]. A server whose yes would not count is not asked for anything
// new, as a rival's key would be in the way of a holder's reclaim.
func (l *lane) Screen(to *transport.Info) {
	if l.process != to { // it has just answered, so its time starts again
		l.Untimed(func() {})
		if len(l.batch) > 0 { // for an empty batch, that answer was the round trip
			l.left = time.Now()
		}
	}
	l.setProcess(to)
	n := l.server.node
	var now time.Time
	for i, e := range l.batch {
		if e.Need == nil {
			continue
		}
		if now.IsZero() {
			now = n.set.Now()
		}
		if to.Cluster {
			l.settleSlot(e, now)
		}
		process, c := n.forKey(to, e), &l.commands[i]
		if e.asksForNew() {
			c.Barred = n.set.Bar(e.Need, process, *e.Sent, now)
			continue
		}
		c.Call, c.Args = e.Call, e.Args
		if e.Reclaimer != nil && !c.Narrow && e.Need.InGrace(&process.Reign, now) {
			if reclaim := e.Reclaimer.Reclaim(e.Key, n.index, process); reclaim != nil {
				c.Call, c.Args = reclaim, nil
			}
		}
	}
}

// Untimed implements [transport.Gate]. The server has its whole time again afterwards.
func (l *lane) Untimed(wait func()) {
	s, start := l.server, time.Now()
	s.mu.Lock()
	l.deadline = newDeadline(time.Hour)
	s.mu.Unlock()

	wait()

	l.left = l.left.Add(time.Since(start))
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.state == inFlight {
		l.startDeadline()
	}
}

// Bar returns why a process may not grant a request something new, or nil. It is asked before
// the request leaves, and again when its yes is heard.
func (s *Set) Bar(need *reign.Need, p *Process, sent, now time.Time) error {
	if p.MultiPrimary && need.Horizon != 0 {
		return errMultiPrimary
	}
	return cmp.Or(need.Doubt(&p.Reign, now), p.CannotAck(s.Acks), need.Bar(&p.Reign, sent))
}
