package faults

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
)

// Ambushes on a Sentinel group or a Cluster.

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
func (s *scene) failOverAfterWin(holder guest, names []string) {
	shard := s.shard()
	from := s.isolate(shard.Primary)
	s.pursue(holder, names)
	s.gets(holder, names, 500*time.Millisecond)
	s.cut(holder, s.everyServer()...)
	s.kill(shard.Primary)
	s.do(func() error { return s.awaitPromotion(s.ctx, from, shard, false) })
}

// promoteAfterWin sets rivals of every sort on a lock that the new primary has never seen.
// Only the first version, which keeps no grace, may get in.
func (s *scene) promoteAfterWin() {
	s.prepare(7 * time.Second)
	holder, running, old := s.invite(nil), s.invite(nil), s.inviteFirstVersion(nil)
	s.failOverAfterWin(holder, s.names)
	s.pursue(running, s.names[:4])
	s.pursue(s.invite(nil), s.names[:4])
	s.pursue(old, s.names[4:])
	s.sleep(2500 * time.Millisecond)
	s.mend(holder, s.everyServer()...)
	s.sleep(time.Second)
}

// splitPrimary leaves a holder and one of the workers with a primary that has been replaced.
// Without acknowledgements that is a gap.
func (s *scene) splitPrimary() {
	s.prepare(time.Second)
	holder, rival, shard := s.invite(nil), s.invite(nil), s.shard()
	s.win(holder, s.names)
	others := except(s.everyServer(), shard.Primary)
	s.cut(holder, others...)
	s.cut(s.Workers[0], others...)
	from := s.isolate(shard.Primary)
	s.do(func() error { return s.awaitPromotion(s.ctx, from, shard, true) })
	s.pursue(rival, s.names)
	s.gets(rival, s.names, 8*time.Second)
	s.sleep(500 * time.Millisecond)
	if s.Kind == deploy.Cluster { // a connection between members can stay half dead, and a restart ends it
		s.kill(shard.Primary)
	}
}
