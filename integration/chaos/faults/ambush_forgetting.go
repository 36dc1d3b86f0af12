package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
)

// Ambushes in which a whole deployment, or a whole shard, forgets a lock.

// newClient starts rivals after everything has restarted, while the holder is cut off. To them
// the servers look like a set that has never been used.
func (s *scene) newClient() {
	s.prepare(s.Horizon())
	holder := s.invite(nil)
	s.win(holder, s.names)
	s.cut(holder, s.everyServer()...)
	if s.Kind.Replicated() {
		shard := s.shard()
		s.hitsServers = true
		s.do(func() error { return s.restartPrimary(s.ctx, shard) })
	} else {
		s.restart(s.order...)
	}
	s.contest(s.names, s.invite(nil))
}

// outlastGrace has holders whose TTL is longer than any grace.
func (s *scene) outlastGrace() { s.forgetLongLocks(worker.Order{TTL: 2 * s.Horizon()}) }

// aboveHorizon is the same with a far longer TTL and no renewal. The client must then confirm
// the locks in the background.
func (s *scene) aboveHorizon() {
	s.forgetLongLocks(worker.Order{TTL: 6 * s.Horizon(), Unrenewed: true})
}

// forgetLongLocks cuts one holder off, which must be told before the grace ends. Another
// reclaims, and must keep its locks.
func (s *scene) forgetLongLocks(o worker.Order) {
	s.prepare(o.TTL)
	cutOff, survivor, rival := s.invite(nil), s.invite(nil), s.invite(nil)
	stranded, kept := o, o
	stranded.Names, stranded.Work, kept.Names, kept.Work = s.names[:4], throughout, s.names[4:], throughout
	s.tell(survivor, kept)
	s.require(survivor, kept.Names)
	from := s.Clock.Now()
	if s.Kind.Replicated() {
		s.failOverAfterWin(cutOff, stranded)
	} else {
		s.tell(cutOff, stranded)
		s.require(cutOff, stranded.Names)
		s.cut(cutOff, s.everyServer()...)
		s.restart(s.order...)
	}
	s.mustSurvive(survivor, from)
	s.challenge(rival, kept.Names)
	s.contest(stranded.Names, rival)
}

// spare kills the only server, and moves its address to one that has long been up. Nothing on the spare
// shows that. A client that was running must notice, and leave word for the one that starts later.
func (s *scene) spare() {
	const server, spare = 0, 1
	s.prepare(s.Horizon())
	s.sleep(s.pause() - time.Since(s.Servers[spare].Started))
	cutOff, survivor, witness := s.invite(nil), s.invite(nil), s.invite(nil)
	s.win(survivor, s.names[4:])
	s.win(cutOff, s.names[:4])
	s.cut(cutOff, s.everyServer()...)
	s.hitsServers = true
	from := s.Clock.Now()
	s.do(func() error { return s.Servers[server].Kill(s.ctx) })
	s.moveAddress(spare)
	s.noteLapse(history.Restart, from, spare, nil)
	s.mustSurvive(survivor, from)
	s.undo = append(s.undo, func() error {
		from := s.Clock.Now()
		if err := s.Servers[spare].Kill(s.ctx); err != nil {
			return err
		}
		s.moveAddress(server)
		return s.revive(s.ctx, from, []int{server, spare})
	})
	s.challenge(witness, s.names)
	s.awaitSighting(spare)
	s.challenge(s.invite(nil), s.names[:2])
	s.gets(witness, s.names[2:4], Patience)
	s.sleep(500 * time.Millisecond)
}

// awaitSighting gives the running clients time to store one. If they do not, the scene goes on without.
func (s *scene) awaitSighting(server int) {
	for end := time.Now().Add(s.Horizon() / 2); s.err == nil && time.Now().Before(end); s.sleep(20 * time.Millisecond) {
		if len(s.Servers[server].Admin().Keys(s.ctx, "*.reign~redlock").Val()) > 0 {
			return
		}
	}
}
