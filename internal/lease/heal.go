package lease

import (
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// healAfter is the time from a node's refusal to the renewal after which it is healed. A
// rival's share of the name has been released by then.
const healAfter = 20 * time.Millisecond

// renewSoon backs off, as a foreign key can stay on a node for good. It needs l.mu.
func (l *Lease) renewSoon() {
	if !l.terms.Renew {
		return
	}
	now := l.now()
	l.renewWhenLeft = max(l.renewWhenLeft, clock.Left(now, l.until)-healAfter<<l.heals)
	l.arm(now)
}

// heal puts the value back on the nodes that lack it. It may be called only when a
// majority has just granted a renewal, so it never revives a lock.
func (l *Lease) heal() {
	for i := range l.parts {
		p := &l.parts[i]
		var nodes []*node.Node
		l.mu.Lock()
		for j := range p.voters {
			if p.voters[j].standing == lacking {
				p.voters[j].see(healSent)
				nodes = append(nodes, l.client.Nodes.Nodes[j])
			}
		}
		if nodes == nil {
			l.mu.Unlock()
			continue
		}
		l.heals = min(l.heals+1, 20)
		now := l.now()
		request := &node.Request{
			Kind: node.Heal, Key: p.key, Trail: &p.trail, Deadline: l.until, Listener: healing{l, i},
			Call: scripts.Reclaim{Hold: l.hold(p.key, l.lifeLeft(now)+l.minHoldLeft(now)), Place: l.place},
		}
		l.mu.Unlock()
		for _, n := range nodes {
			n.Send(request)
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
	l.mu.Lock()
	defer l.mu.Unlock()
	switch answer.Vote {
	case quorum.Yes:
		l.heals = 0
	case quorum.No:
		l.healOrEnd(&l.parts[h.part], from, answer)
	default:
	}
}
