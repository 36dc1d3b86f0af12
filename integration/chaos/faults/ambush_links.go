package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// slowReplies has a holder whose requests arrive at once, and whose replies take most of a node
// time-out. A rival is waiting when it unlocks some names. Just after it has won the others, its
// links go silent, so those must end by the time of the request and not by that of the reply.
func (s *scene) slowReplies() {
	s.prepare(3 * time.Second)
	holder, rival := s.invite(nil), s.invite(nil)
	unlocked, stranded, lasting := s.names[:2], s.names[2:5], s.names[5:]
	// A lock whose renewal is far off, which must not delay the others' timer.
	s.tell(holder, worker.Order{Names: lasting, TTL: time.Minute, Work: throughout, Once: true, NoToken: true})
	s.gets(holder, lasting, 200*time.Millisecond)
	s.link(holder, testbed.Condition{ReplyLatency: min(300*time.Millisecond, s.Horizon()*3/100)}, upTo(len(s.Servers))...)

	s.tell(holder, worker.Order{Names: unlocked, TTL: s.ttl, Work: 300 * time.Millisecond, NoToken: true})
	s.require(holder, unlocked)
	s.win(rival, unlocked)
	s.sleep(400 * time.Millisecond)

	s.tell(holder, worker.Order{Names: stranded, TTL: s.ttl, Work: throughout, NoToken: true})
	s.require(holder, stranded)
	s.link(holder, testbed.Condition{Cut: true}, s.everyServer()...)
	s.win(rival, stranded)
	s.sleep(600 * time.Millisecond)
}

// lateMajority has every node say yes after the TTL.
func (s *scene) lateMajority() {
	s.prepare(time.Second)
	late := s.invite(nil, patient)
	s.link(late, testbed.Condition{ReplyLatency: s.ttl * 8 / 5}, upTo(len(s.Servers))...)
	s.tell(late, worker.Order{Names: s.names[:1], TTL: s.ttl, Work: throughout, Once: true})
	s.sleep(2 * s.ttl)
}

// lateRelease loses the replies to some releases, which are then sent again when the names have new
// holders. One guest's release goes alone, and the other's in a batch. A third guest waits behind.
func (s *scene) lateRelease() {
	s.prepare(3 * time.Second)
	alone, batched, successor, third := s.invite(nil), s.invite(nil), s.invite(nil), s.invite(nil)
	take := func(g guest, names []string, work time.Duration, shared bool) {
		s.tell(g, worker.Order{Names: names, TTL: s.ttl, Work: work, Shared: shared, NoToken: true})
	}
	const brief = 300 * time.Millisecond
	take(alone, s.names[:1], brief, false)
	take(batched, s.names[1:4], brief, false)
	take(batched, s.names[4:], brief, true)
	s.require(alone, s.names[:1])
	s.require(batched, s.names[1:])
	for _, g := range []guest{alone, batched} {
		s.link(g, testbed.Condition{LoseReplies: true}, upTo(len(s.Servers))...)
	}
	s.sleep(brief + 100*time.Millisecond)
	take(successor, s.names[:4], throughout, false)
	take(successor, s.names[4:], throughout, true)
	s.gets(successor, s.names, 300*time.Millisecond)
	s.mend(alone, s.everyServer()...)
	s.mend(batched, s.everyServer()...)
	s.sleep(300 * time.Millisecond) // a line would turn the scripts from their short ways
	s.pursue(third, s.names)
	s.sleep(time.Second)
}
