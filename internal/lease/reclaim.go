package lease

import (
	"context"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// During a server's grace nobody is granted anything new there. So a holder that is still valid
// can put its value back, and go on as if the server had never forgotten it.

// datesDifferBy is how far two clients can disagree on a server's age, as INFO rounds.
const datesDifferBy = 2 * time.Second

var (
	errReclaiming  = errors.New("it has restarted or failed over, and the lock is being put back")
	errUnreclaimed = errors.New("another had taken its place after a restart or a failover")
)

// inGrace reports whether every client that knows of the process's past is still keeping out.
// Below the cap there is no margin, as the grace outlasts our validity.
func (l *Lease) inGrace(p *node.Process) bool {
	a := l.client.Admission(&l.terms)
	grace := a.grace()
	if grace < a.YoungFor {
		grace -= datesDifferBy
	}
	return p != nil && p.HadPast && !p.Replica && p.Age(l.now()) < grace
}

// mayReclaim allows it on a backer only. Any other node may have forgotten a yes to a rival.
func (l *Lease) mayReclaim(part, from int, process *node.Process) bool {
	p := &l.parts[part]
	return p.isBacker(from) && !p.refused.Has(from) && l.inGrace(process) && !process.Reign.Precedes(p.reigns.on(from))
}

// reclaimAll reclaims on each backer that has another process now, or has yet to confirm.
func (l *Lease) reclaimAll() {
	for i := range l.parts {
		p := &l.parts[i]
		for j, n := range l.client.Nodes.Nodes {
			process := n.For(p.key).Process()
			if l.mayReclaim(i, j, process) && !process.Stray && (process.Reign != p.reigns.on(j) || p.doubted.Has(j)) {
				l.reclaim(i, j)
			}
		}
	}
}

// reclaim puts the value back on one node. It moves no validity, but stores a full TTL, as a
// renewal that the old process granted may yet be counted.
func (l *Lease) reclaim(part, on int) {
	p := &l.parts[part]
	l.mu.Lock()
	now := l.now()
	if l.check(now) != nil || !l.state.isHeld() || p.trail.Storing(on) || p.reclaiming.Has(on) {
		l.mu.Unlock()
		return
	}
	until, listener := l.until, reclaiming{lease: l, part: part, wasDoubted: p.doubted.Has(on)}
	call := scripts.Reclaim{Hold: l.hold(p.key, l.terms.TTL+l.restLeft(now))}
	p.reclaiming.Add(on)
	p.doubted.Add(on)
	l.mu.Unlock()
	if l.terms.Kind == format.Exclusive { // in a group, the others' tokens rise past ours
		call.Token = l.token.Load()
	}
	l.client.Nodes.Nodes[on].Send(&node.Request{
		Kind: node.Heal, Key: p.key, Trail: &p.trail, Deadline: until, Listener: listener, Call: call,
	})
}

// awaitReclaims reports whether any were due, once those under way have been answered.
func (l *Lease) awaitReclaims(ctx context.Context, r *round.Round) (due bool) {
	for err := range r.Errors {
		due = due || errors.Is(err, errReclaiming)
	}
	for i := range l.parts {
		for j := range l.client.Nodes.Nodes {
			for p := &l.parts[i]; due && (p.trail.Storing(j) || p.reclaiming.Has(j)) && pause.For(ctx, nil, time.Millisecond); {
			}
		}
	}
	return due
}

// reclaiming hears the answer to a reclaim.
type reclaiming struct {
	lease      *Lease
	part       int
	wasDoubted bool // an earlier one may have stored the value
}

func (r reclaiming) Hear(from int, answer *node.Answer) {
	l, c, p := r.lease, r.lease.client, &r.lease.parts[r.part]
	l.note(r.part, from, answer)
	l.mu.Lock()
	defer l.mu.Unlock()
	defer p.reclaiming.Remove(from)
	switch {
	case answer.Unapplied && !r.wasDoubted: // if the value is there, it has been all along
		p.doubted.Remove(from)
	case answer.Vote == quorum.No:
		p.refused.Add(from)
		if nodes := len(c.Nodes.Nodes); !quorum.Enough(nodes-p.refused.Len(), nodes) {
			l.lose(errUnreclaimed)
		}
	// After the grace, a rival may have come and gone.
	case answer.Vote == quorum.Yes && l.mayReclaim(r.part, from, answer.Process) && l.check(l.now()) == nil:
		p.reigns.set(from, answer.Process.Reign)
		p.doubted.Remove(from)
		l.hurry()
		if answer.Reply.Number == 1 {
			c.reportReclaim(l.terms.Names, c.Nodes.Nodes[from].Name())
		}
	}
}

func (c *Client) reportReclaim(names []string, node string) {
	c.Log.Warn("redlock: lock reclaimed", "names", names, "node", node)
	if c.Reclaimed != nil {
		c.hooks.Add(func() { c.Reclaimed(names, node) })
	}
}

// watchServers has every lease reclaim when a server turns out to have had a past, and again at
// each poll while a grace may last. The second makes up for a reclaim that failed, and for a
// lease that began just then.
func (c *Client) watchServers(ctx context.Context) {
	for {
		select {
		case <-c.Nodes.News():
		case <-c.polls:
			c.Nodes.Poll()
			if !c.anyInGrace() {
				continue
			}
		case <-ctx.Done():
			return
		}
		for _, l := range c.leases() {
			l.reclaimAll()
		}
	}
}

func (c *Client) anyInGrace() bool {
	for server := range c.Nodes.Servers {
		if p := server.Process(); p != nil && p.HadPast && p.Age(c.Nodes.Now()) < graceCap {
			return true
		}
	}
	return false
}
