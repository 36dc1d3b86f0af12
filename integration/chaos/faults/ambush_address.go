package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// Ambushes on a group behind one address. In each the old primary lives on, and is told nothing.

// replacePrimary promotes a replica and attaches the other to it. It does not move the address.
func (s *scene) replacePrimary() (old, successor int) {
	shard, from := s.shard(), s.Clock.Now()
	s.hitsServers = true
	s.do(func() (err error) {
		successor, err = s.Failover(s.ctx, shard)
		s.notePromotion(from, shard, successor, true)
		s.undo = append(s.undo, func() error {
			s.moveAddress(successor)
			return nil
		})
		return err
	})
	return shard.Primary, successor
}

// moveAddressBut moves it for all workers but some guests. The function that it returns
// waits until most of the lag that is allowed has passed.
func (s *scene) moveAddressBut(server int, lagging ...guest) (awaitEndOfLag func()) {
	var rows []int
	if s.err == nil {
		for _, g := range lagging {
			rows = append(rows, g.Worker())
		}
	}
	end := s.Clock.Now() + s.lag()*4/5
	s.moveAddress(server, rows...)
	return func() { s.sleep(end - s.Clock.Now()) }
}

// strand moves a guest's address to a server that it cannot reach. Its open connections go on working.
func (s *scene) strand(g guest, server int) {
	s.cut(g, server)
	s.point(g, server)
}

// lateAddress moves the address only when the promotion is older than a grace, so that the new
// primary and its replica look settled. The holders got their locks from the old one meanwhile.
func (s *scene) lateAddress() {
	s.prepare(s.Horizon() * 9 / 2)
	cutOff, survivor, running := s.invite(nil), s.invite(nil), s.invite(nil)
	_, successor := s.replacePrimary()
	s.sleep(s.Horizon() * 7 / 5)
	s.win(survivor, s.names[4:])
	s.win(cutOff, s.names[:4])
	s.cut(cutOff, successor)
	s.moveAddress(successor)
	s.mustSurvive(survivor, s.Clock.Now())
	s.challenge(running, s.names[4:])
	s.contest(s.names[:4], running, s.invite(nil))
}

// laggingAddress leads a straggler to the old primary for most of the lag. It takes some names there at
// the last moment. It also tries for those of a holder that has moved, whose old keys would have expired.
func (s *scene) laggingAddress() {
	s.prepare(s.Horizon())
	mover, straggler, rival := s.invite(nil), s.invite(nil), s.invite(nil)
	moved, late := s.names[:3], s.names[3:]
	s.tell(mover, worker.Order{Names: moved, TTL: 2 * workload.TTL, Work: throughout})
	s.require(mover, moved)
	s.pursue(straggler, moved)
	_, successor := s.replacePrimary()
	awaitEndOfLag := s.moveAddressBut(successor, straggler)
	s.challenge(rival, late)
	s.sleep(s.lag() * 3 / 5)
	s.pursue(straggler, late)
	awaitEndOfLag()
	s.strand(straggler, successor)
	s.require(rival, late)
	s.sleep(500 * time.Millisecond)
}

// flipEndpoint leads a holder to the new primary, and then back to the old one for the rest of the lag.
// Its key on the new one lapses, so it must not go on for long by the old one's word.
func (s *scene) flipEndpoint() {
	s.prepare(3 * time.Second)
	holder, rival := s.invite(nil), s.invite(nil)
	s.win(holder, s.names)
	old, successor := s.replacePrimary()
	awaitEndOfLag := s.moveAddressBut(successor)
	s.cut(holder, old) // so that it must connect again
	s.sleep(s.lag() * 3 / 10)
	s.mend(holder, old)
	s.point(holder, old)
	s.cut(holder, successor)
	awaitEndOfLag()
	s.point(holder, successor)
	s.contest(s.names, rival)
}

// reclaimThenCut has a holder reclaim on a primary that missed its last renewal, and then cuts it off.
func (s *scene) reclaimThenCut() {
	s.prepare(s.Horizon() * 3 / 2)
	holder, rival := s.invite(nil), s.invite(nil)
	s.win(holder, s.names)
	s.sleep(s.Horizon()/3 - 500*time.Millisecond)
	_, successor := s.replacePrimary()
	s.sleep(time.Second) // the first renewal goes to the old primary alone
	s.moveAddress(successor)
	s.sleep(s.Horizon() / 3)
	s.cut(holder, s.everyServer()...)
	s.contest(s.names, rival)
}
