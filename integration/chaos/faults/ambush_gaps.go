package faults

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// Ambushes that enter a gap which docs/guarantees.md admits. Each also tries just outside it.

// expireUnderHolder takes a holder's keys from a bare majority, and lets a rival in. The holder must get
// no token after that, and must not bring its lock back once the rival has gone.
func (s *scene) expireUnderHolder() {
	s.prepare(2 * time.Second)
	holder, rival := s.invite(nil), s.invite(nil)
	tokenless, fenced := s.names[:3], s.names[3:]
	s.tell(holder, worker.Order{Names: tokenless, TTL: s.ttl, BeforeToken: 400 * time.Millisecond, Work: throughout})
	s.win(holder, fenced)
	servers := s.order[:len(s.order)/2+1]
	if s.Kind != deploy.Masters {
		servers = []int{s.shard().Primary}
	}
	s.hitsServers = true
	s.do(func() error { return s.expireEarly(s.ctx, servers, new(Injected)) })
	s.tell(rival, worker.Order{Names: s.names, TTL: s.ttl, Work: 50 * time.Millisecond})
	s.sleep(s.ttl + 500*time.Millisecond)
}

// evict takes some readers' keys as eviction would, and leaves their lists of holders. A writer gets in.
// When the readers unlock, they must not free its key for a third.
func (s *scene) evict() {
	s.prepare(3 * time.Second)
	reader, writer, third := s.invite(nil), s.invite(nil), s.invite(nil)
	s.tell(reader, worker.Order{Names: s.names, TTL: s.ttl, Work: 500 * time.Millisecond, Shared: true})
	s.require(reader, s.names)
	from, evicted := s.Clock.Now(), history.Names{}
	for _, name := range s.names {
		evicted[name] = true
	}
	for _, server := range s.order {
		s.do(func() error { return s.Servers[server].Admin().Del(s.ctx, s.names...).Err() })
		s.noteLapse(history.Expiry, from, server, evicted)
	}
	s.win(writer, s.names)
	s.sleep(600 * time.Millisecond)
	s.pursue(third, s.names)
	s.sleep(500 * time.Millisecond)
}

// newClient starts rivals after everything has restarted, while the holder is cut off. The strict one
// must stay out. Of the others, one stays and one comes and goes, and the holder must then be told.
func (s *scene) newClient() {
	s.prepare(5 * time.Second)
	holder := s.invite(nil)
	s.win(holder, s.names)
	s.cut(holder, s.everyServer()...)
	s.restart(s.order...)
	expired := s.Clock.Now() + s.ttl
	rival := s.invite(nil)
	s.pursue(s.invite(nil, strict), s.names[:1])
	s.pursue(s.inviteFirstVersion(nil), s.names[1:2])
	s.pursue(rival, s.names[2:3])
	s.tell(rival, worker.Order{Names: s.names[3:4], TTL: s.ttl, Work: throughout, NoToken: true}) // so only its key is in the way
	s.tell(rival, worker.Order{Names: s.names[4:], TTL: s.ttl, Work: 50 * time.Millisecond})
	s.gets(rival, s.names[2:], time.Second)
	s.sleep(300 * time.Millisecond)
	s.mend(holder, s.everyServer()...)
	s.sleep(expired + time.Second - s.Clock.Now())
}

// outlastGrace has holders with a TTL above the grace's cap. One is cut off for all of the grace,
// and only a rival that is not strict may get its names. The other reclaims, and must keep its own.
func (s *scene) outlastGrace() {
	s.ttl = 18 * time.Second
	cutOff, reclaimer := s.invite(nil), s.invite(nil)
	rival, careful := s.invite(nil), s.invite(nil, strict)
	s.win(reclaimer, s.names[4:])
	if s.Kind == deploy.Masters {
		s.win(cutOff, s.names[:4])
		s.cut(cutOff, s.everyServer()...)
		s.restart(s.order...)
	} else {
		s.failOverAfterWin(cutOff, s.names[:4])
	}
	s.pursue(careful, s.names[:2])
	s.pursue(rival, s.names[2:])
	s.gets(rival, s.names[2:4], 14*time.Second)
	s.sleep(500 * time.Millisecond)
}

// reshardInGrace moves a forgotten lock's slot to a shard that has no grace.
func (s *scene) reshardInGrace() {
	s.prepare(10 * time.Second) // which waits out any grace
	s.ttl = 18 * time.Second
	holder, rival := s.invite(nil), s.invite(nil)
	var other int
	s.do(func() error {
		shards, err := s.Shards(s.ctx)
		if err == nil {
			other = shards[slices.IndexFunc(shards, func(sh deploy.Shard) bool { return !s.namesOn(sh).Has(s.names[0]) })].Primary
		}
		return err
	})
	s.failOverAfterWin(holder, s.names)
	s.pursue(rival, s.names)
	s.do(s.restore)
	s.do(func() error { return s.Deployment.Settle(s.ctx) })
	s.do(func() error { return s.move(s.ctx, s.names, other, 0) })
	s.gets(rival, s.names, 3*time.Second)
}
