package lease

import (
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// healAfter is the time from a node's refusal to the renewal after which it is healed. A
// rival's share of the name has been released by then.
const healAfter = 20 * time.Millisecond

// note keeps track of the nodes that lack the value, and brings the next renewal forward
// for them. One node's word of a forced release is enough to end the lease.
func (l *Lease) note(part, from int, answer *node.Answer) {
	if answer.Vote == quorum.Yes {
		l.parts[part].missing.Remove(from)
	}
	if _, barred := answer.Err.(*NotYet); answer.Vote != quorum.No && !barred { //nolint:errorlint // it is never wrapped
		return
	}
	l.parts[part].missing.Add(from)
	l.mu.Lock()
	defer l.mu.Unlock()
	if answer.Reply.Status == scripts.Revoked {
		l.lose(errs.ErrForced)
	} else if l.state.isHeld() {
		l.renewSoon()
	}
}

// renewSoon backs off, as a foreign key can stay on a node for good. It needs l.mu.
func (l *Lease) renewSoon() {
	now := l.now()
	l.renewWhenLeft = max(l.renewWhenLeft, clock.Left(now, l.until)-healAfter<<l.heals)
	l.arm(now)
}

// heal puts the value back on the nodes that lack it. It may be called only when a
// majority has just granted a renewal, so it never revives a lock.
func (l *Lease) heal() {
	for i := range l.parts {
		p := &l.parts[i]
		if p.missing.Len() == 0 {
			continue
		}
		l.mu.Lock()
		l.heals = min(l.heals+1, 20)
		request := &node.Request{
			Kind: node.Heal, Key: p.key, Trail: &p.trail, Deadline: l.until, Listener: healing{l, i},
			Call: scripts.Heal{Hold: l.hold(p.key, l.terms.TTL+l.restLeft(l.now())), Place: l.place},
		}
		l.mu.Unlock()
		for j, n := range l.client.Nodes.Nodes {
			if p.missing.Remove(j) {
				p.backers.Load().Remove(j) // only a reclaim keeps a backer that lacked the value
				n.Send(request)
			}
		}
	}
}

// healing hears the answers to a heal. They are no votes: only a later renewal counts the node.
type healing struct {
	lease *Lease
	part  int
}

func (h healing) Hear(from int, answer *node.Answer) {
	l := h.lease
	l.note(h.part, from, answer)
	if answer.Vote != quorum.Yes {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.heals = 0
	if l.parts[h.part].distrust(from, answer.Process, l.trustsServersUpBy) != nil { // it takes one more renewal to trust the node
		l.renewSoon()
	}
}
