package faults

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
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

// The next three stand in for a managed service. The guests have one address each, and the scene
// does the promoting, out of the Sentinels' sight.

func (s *scene) endpoint(server int) trait {
	return func(c *worker.Config) { c.Masters = []string{c.Links[s.Servers[server].Announced()]} }
}

func (s *scene) takeOverFromSentinels(shard deploy.Shard) {
	s.isolate(s.everyServer()[len(s.Servers):]...)
	s.undo = append(s.undo, func() error {
		primary := s.Servers[shard.Primary]
		for _, replica := range shard.Replicas {
			if err := s.Servers[replica].ReplicaOf(s.ctx, primary); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *scene) promote(server int) {
	s.failovers.expected++ // and no lapse, as the replica is in sync and the scene admits no second holder
	s.do(func() error { return s.Servers[server].ReplicaOf(s.ctx, nil) })
}

// flipEndpoint leads a holder to the new primary, and then back to the old one. Its key on the new
// one lapses, so it must not go on by the old one's word.
func (s *scene) flipEndpoint() {
	s.prepare(3 * time.Second)
	shard := s.shard()
	if s.err != nil {
		return
	}
	old, successor := shard.Primary, shard.Replicas[0]
	holder, rival := s.invite(nil, s.endpoint(old)), s.invite(nil, s.endpoint(successor))
	s.takeOverFromSentinels(shard)
	s.win(holder, s.names)
	s.promote(successor)
	s.redirect(holder, old, successor)
	s.sleep(s.ttl/3 + 400*time.Millisecond)
	s.redirect(holder, old, old)
	s.pursue(rival, s.names)
	s.gets(rival, s.names, 2*s.ttl)
	s.sleep(500 * time.Millisecond)
}

// reclaimThenCut has a holder with a long TTL reclaim on a primary that missed its last renewal, and then
// cuts it off. The key there must last for as long as that renewal promised.
func (s *scene) reclaimThenCut() {
	s.ttl = 15 * time.Second
	shard := s.shard()
	if s.err != nil {
		return
	}
	old, successor := shard.Primary, shard.Replicas[0]
	holder, rival := s.invite(nil, s.endpoint(old)), s.invite(nil, s.endpoint(successor))
	s.win(holder, s.names)
	staleExpiry := s.Clock.Now() + s.ttl
	s.takeOverFromSentinels(shard)
	s.sleep(staleExpiry - s.ttl*2/3 - 500*time.Millisecond - s.Clock.Now())
	s.promote(successor)
	s.sleep(time.Second) // the first renewal goes to the old primary alone
	s.redirect(holder, old, successor)
	s.sleep(3500 * time.Millisecond) // it looks once a second, and its next renewal is not yet due
	s.cut(holder, old)
	s.pursue(rival, s.names)
	s.sleep(staleExpiry + 2500*time.Millisecond - s.Clock.Now())
}

// lateReplica lets a replica go on acknowledging the old primary, until the new one is past its
// grace. When it does move over, the old primary's locks are still valid.
func (s *scene) lateReplica() {
	s.prepare(3 * time.Second)
	shard := s.shard()
	if s.err != nil {
		return
	}
	successor, late := shard.Replicas[0], shard.Replicas[1]
	holder, rival := s.invite(nil, s.endpoint(shard.Primary)), s.invite(nil, s.endpoint(successor))
	s.takeOverFromSentinels(shard)
	s.promote(successor)
	s.win(holder, s.names)
	s.pursue(rival, s.names)
	s.sleep(s.ttl + 2*time.Second)
	s.do(func() error { return s.Servers[late].ReplicaOf(s.ctx, s.Servers[successor]) })
	s.sleep(2 * time.Second)
}
