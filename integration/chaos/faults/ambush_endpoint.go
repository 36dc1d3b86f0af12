package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// These ambushes stand in for a managed service. The guests have one address each, and the scene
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

func (s *scene) attach(replica, primary int) {
	s.do(func() error { return s.Servers[replica].ReplicaOf(s.ctx, s.Servers[primary]) })
}

// configure changes a server's setting until the scene ends.
func (s *scene) configure(server int, name, value string) {
	s.do(func() error {
		admin := s.Servers[server].Admin()
		before, err := admin.ConfigGet(s.ctx, name).Result()
		if err != nil {
			return err
		}
		s.undo = append(s.undo, func() error { return admin.ConfigSet(s.ctx, name, before[name]).Err() })
		return admin.ConfigSet(s.ctx, name, value).Err()
	})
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
	s.moveReplicaAfter(s.ttl + 2*time.Second)
	s.sleep(2 * time.Second)
}

// longTTLReplica moves the replica at once, but the old primary's locks outlast the cap of a grace.
func (s *scene) longTTLReplica() {
	s.prepare(15 * time.Second)
	s.moveReplicaAfter(0)
	s.sleep(s.ttl)
}

// moveReplicaAfter sets up a holder on an old primary and a rival on the new one. The one
// replica that is left acknowledges the holder at first, and the rival after a delay.
func (s *scene) moveReplicaAfter(delay time.Duration) {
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
	s.sleep(delay)
	s.attach(late, successor)
}

// wanderingReplica has a replica leave the new primary unnoticed, and acknowledge the old one. It comes
// back while the new primary is waiting for a rival's lock to be acknowledged.
func (s *scene) wanderingReplica() {
	s.prepare(3 * time.Second)
	shard := s.shard()
	if s.err != nil {
		return
	}
	successor, wanderer := shard.Replicas[0], shard.Replicas[1]
	holder, rival := s.invite(nil, s.endpoint(shard.Primary)), s.invite(nil, s.endpoint(successor), patient)
	s.takeOverFromSentinels(shard)
	s.promote(successor)
	s.attach(wanderer, successor)
	s.tell(rival, worker.Order{Names: s.names[:1], TTL: s.ttl}) // to see that the new primary has settled
	s.require(rival, s.names[:1])
	s.sleep(100 * time.Millisecond)
	s.configure(successor, "repl-timeout", "60") // Redis's default, with which it goes on counting the replica
	s.do(func() error { return s.Servers[successor].Isolate(s.ctx) })
	s.attach(wanderer, shard.Primary)
	s.win(holder, s.names[1:])
	s.tell(rival, worker.Order{Names: s.names[1:], TTL: s.ttl, Work: throughout, Once: true, NoToken: true})
	s.sleep(100 * time.Millisecond)
	s.do(func() error { return s.Servers[successor].Rejoin(s.ctx) })
	s.attach(wanderer, successor)
	s.sleep(s.ttl)
}
