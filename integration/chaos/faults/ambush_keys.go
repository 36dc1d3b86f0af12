package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// Ambushes that take a holder's keys away from servers that go on running.

// majority returns the fewest servers without whose keys a holder has no lock.
func (s *scene) majority() []int {
	if s.Kind == deploy.Masters {
		return s.order[:len(s.order)/2+1]
	}
	return []int{s.shard().Primary}
}

// expireUnderHolder takes a holder's keys from a bare majority, and lets a rival in. The holder must get
// no token after that, and must not bring its lock back once the rival has gone.
func (s *scene) expireUnderHolder() {
	s.prepare(2 * time.Second)
	holder, rival := s.invite(nil), s.invite(nil)
	tokenless, fenced := s.names[:3], s.names[3:]
	s.tell(holder, worker.Order{Names: tokenless, TTL: s.ttl, BeforeToken: 400 * time.Millisecond, Work: throughout})
	s.win(holder, fenced)
	servers := s.majority()
	s.hitsServers = true
	s.do(func() error { return s.expireEarly(s.ctx, servers, new(Injected)) })
	s.tell(rival, worker.Order{Names: s.names, TTL: s.ttl, Work: 50 * time.Millisecond})
	s.sleep(s.ttl + 500*time.Millisecond)
}

// deleteKeys takes some readers' keys, and leaves their lists of holders. A writer gets in.
// When the readers unlock, they must not free its key for a third.
func (s *scene) deleteKeys() {
	s.prepare(3 * time.Second)
	reader, writer, third := s.invite(nil), s.invite(nil), s.invite(nil)
	s.tell(reader, worker.Order{Names: s.names, TTL: s.ttl, Work: 500 * time.Millisecond, Shared: true})
	s.require(reader, s.names)
	from, deleted := s.Clock.Now(), history.Names{}
	for _, name := range s.names {
		deleted[name] = true
	}
	for _, server := range s.order {
		s.do(func() error { return s.Servers[server].Admin().Del(s.ctx, s.names...).Err() })
		s.noteLapse(history.Expiry, from, server, deleted)
	}
	s.win(writer, s.names)
	s.sleep(600 * time.Millisecond)
	s.pursue(third, s.names)
	s.sleep(500 * time.Millisecond)
}

// evict has a bare majority run out of memory for a moment, and evict every key, the sighting too.
// One holder is cut off. The other must keep its locks.
func (s *scene) evict() {
	s.prepare(s.Horizon())
	servers := s.majority()
	for _, server := range servers {
		s.configure(server, "maxmemory-policy", "volatile-ttl")
		s.configure(server, "maxmemory", "256mb")
	}
	s.sleep(2 * time.Second) // running clients learn from their next INFO that it can evict
	cutOff, survivor, running := s.invite(nil), s.invite(nil), s.invite(nil)
	s.win(survivor, s.names[4:])
	s.win(cutOff, s.names[:4])
	s.cut(cutOff, s.everyServer()...)
	s.hitsServers = true
	from := s.Clock.Now()
	for _, server := range servers {
		s.do(func() error { return s.Servers[server].Evict(s.ctx) })
		s.noteLapse(history.Eviction, from, server, nil)
	}
	s.mustSurvive(survivor, from)
	s.challenge(running, s.names[4:])
	s.contest(s.names[:4], running, s.invite(nil))
}

// forceRelease takes their locks from a holder that hears of it at its next renewal, and from one
// that is cut off. A rival is waiting.
func (s *scene) forceRelease() {
	s.prepare(3 * time.Second)
	healthy, cutOff, forcer, rival := s.invite(nil), s.invite(nil), s.invite(nil), s.invite(nil)
	s.win(healthy, s.names[:3])
	s.win(cutOff, s.names[3:])
	s.cut(cutOff, s.everyServer()...)
	s.tell(forcer, worker.Order{Names: s.names, TTL: s.Horizon(), Force: true}) // a stand-in lives no longer
	s.contest(s.names, rival)
}
