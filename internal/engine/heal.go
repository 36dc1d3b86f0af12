package engine

import (
	"time"

	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// healAfter is how soon a node that lacks a key is first seen to. It gives a
// rival's clean-up time to land.
const healAfter = 20 * time.Millisecond

// note keeps track of the nodes that lack the key, and brings the next renewal
// forward for them. One node's word of a forced release is enough to end the lease.
func (p *part) note(i int, answer *node.Answer) {
	if answer.Vote == quorum.Yes && p.missing.Has(i) {
		p.missing.Remove(i)
	}
	if answer.Vote != quorum.No {
		return
	}
	l := p.lease
	p.missing.Add(i)
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.begun():
	case answer.Reply.Status == scripts.Revoked:
		l.lost(ErrForced)
	default:
		now := l.engine.Now()
		l.hasten(now)
		l.arm(now)
	}
}

// heal puts the key back on the nodes that lack it. Only a renewal that a
// majority has just confirmed may call it. If the lease ends meanwhile, the trail
// keeps the request from being sent after the release.
func (p *part) heal(until time.Time, rest time.Duration) {
	if p.missing.Empty() {
		return
	}
	l := p.lease
	request := &node.Request{
		Kind: node.Upkeep, Key: p.key, Trail: &p.trail, Deadline: until, Listener: p,
		Call: scripts.Heal{Hold: p.hold(l.value, l.terms.TTL+rest), Place: l.place},
	}
	l.mu.Lock()
	l.heals = min(l.heals+1, 20)
	l.mu.Unlock()
	for i, n := range l.engine.set.Nodes {
		if p.missing.Remove(i) {
			n.Send(request)
		}
	}
}

// Hear implements [node.Listener], for a heal.
func (p *part) Hear(i int, answer node.Answer) {
	if p.note(i, &answer); answer.Vote != quorum.Yes {
		return
	}
	l := p.lease
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.heals = 0; answer.Server.UpBy.After(l.trusts) { // it counts after one more renewal
		now := l.engine.Now()
		l.hasten(now)
		l.arm(now)
	}
}
