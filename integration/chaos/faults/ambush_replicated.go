package faults

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// Ambushes on a primary with replicas.

// shard returns the one that has the scene's names.
func (s *scene) shard() (shard deploy.Shard) {
	s.do(func() error {
		shards, err := s.Shards(s.ctx)
		if err == nil {
			shard = shards[slices.IndexFunc(shards, func(sh deploy.Shard) bool { return s.namesOn(sh).Has(s.names[0]) })]
		}
		return err
	})
	return shard
}

// isolate cuts servers off from all others, but not from the workers. It returns when it began.
func (s *scene) isolate(servers ...int) history.Time {
	from := s.Clock.Now()
	s.hitsServers = true
	s.do(func() error {
		s.undo = append(s.undo, func() error { return s.each(s.ctx, servers, (*nodes.Server).Rejoin) })
		return s.each(s.ctx, servers, (*nodes.Server).Isolate)
	})
	return from
}

// kill ends a server until everything else has been put back.
func (s *scene) kill(server int) {
	s.do(func() error {
		s.undo = slices.Insert(s.undo, 0, func() error { return s.Servers[server].Start(s.ctx) })
		return s.Servers[server].Kill(s.ctx)
	})
}

// failOverAfterWin has a primary grant names that its replicas never hear of, and then kills it.
// The holder is cut off, so that it cannot reclaim. With acknowledgements it must not even win.
func (s *scene) failOverAfterWin(holder guest, o worker.Order) {
	shard := s.shard()
	from := s.isolate(shard.Primary)
	s.tell(holder, o)
	s.gets(holder, o.Names, 500*time.Millisecond)
	s.cut(holder, s.everyServer()...)
	s.kill(shard.Primary)
	s.do(func() error { return s.awaitPromotion(s.ctx, from, shard, false) })
}

// promoteAfterWin sets a running rival and a new one on a lock that the new primary has never seen.
func (s *scene) promoteAfterWin() {
	s.prepare(s.Horizon())
	holder, running := s.invite(nil), s.invite(nil)
	s.failOverAfterWin(holder, worker.Order{Names: s.names, TTL: s.ttl, Work: throughout})
	s.contest(s.names, running, s.invite(nil))
}

// splitPrimary leaves a holder and one of the workers with a primary that has been replaced,
// and out of reach of anything that could tell them so.
func (s *scene) splitPrimary() {
	s.prepare(time.Second)
	holder, rival, shard := s.invite(nil), s.invite(nil), s.shard()
	s.win(holder, s.names)
	others := except(s.everyServer(), shard.Primary)
	s.cut(holder, others...)
	s.cut(s.Workers[0], others...)
	from := s.isolate(shard.Primary)
	s.do(func() error { return s.awaitPromotion(s.ctx, from, shard, true) })
	s.contest(s.names, rival)
	if s.Kind == deploy.Cluster { // a connection between members can stay half dead, and a restart ends it
		s.kill(shard.Primary)
	}
}

// reshardInGrace moves a forgotten lock's slot to a shard that has no grace.
func (s *scene) reshardInGrace() {
	s.prepare(2 * s.Horizon())
	holder, rival := s.invite(nil), s.invite(nil)
	var other int
	s.do(func() error {
		shards, err := s.Shards(s.ctx)
		if err == nil {
			other = shards[slices.IndexFunc(shards, func(sh deploy.Shard) bool { return !s.namesOn(sh).Has(s.names[0]) })].Primary
		}
		return err
	})
	s.failOverAfterWin(holder, worker.Order{Names: s.names, TTL: s.ttl, Work: throughout})
	s.challenge(rival, s.names[:3])
	s.do(s.restore)
	s.do(func() error { return s.Deployment.Settle(s.ctx) })
	s.do(func() error { return s.move(s.ctx, s.names, other, 0) })
	s.contest(s.names[3:], s.invite(nil))
	s.require(rival, s.names[:3])
}
