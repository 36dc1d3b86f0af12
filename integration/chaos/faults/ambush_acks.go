package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// Ambushes on acknowledgements, with which an address may lag for ever. The guests have one fixed
// address each, and the scene does the promoting, out of the Sentinels' sight.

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
	s.failovers.expected++ // and no lapse, as the other workers never use this server
	s.do(func() error { return s.Servers[server].ReplicaOf(s.ctx, nil) })
}

func (s *scene) attach(replica, primary int) {
	s.do(func() error { return s.Servers[replica].ReplicaOf(s.ctx, s.Servers[primary]) })
}

// lateReplica lets a replica go on acknowledging the old primary, until the new one is past its
// grace. When it does move over, the old primary's locks are still valid.
func (s *scene) lateReplica() {
	s.prepare(s.Horizon())
	s.moveReplicaAfter(s.pause() + s.lag())
}

// longTTLReplica moves the replica at once, but the old primary's locks have a TTL that outlasts any grace.
func (s *scene) longTTLReplica() {
	s.prepare(3 * s.Horizon())
	s.moveReplicaAfter(0)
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
	s.challenge(rival, s.names)
	s.sleep(delay)
	s.attach(late, successor)
	s.require(rival, s.names)
	s.sleep(500 * time.Millisecond)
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
