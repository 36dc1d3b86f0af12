package faults

import (
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// Ambushes on five independent masters, called a to e.

func (s *scene) five() (a, b, c, d, e int) {
	return s.order[0], s.order[1], s.order[2], s.order[3], s.order[4]
}

func (s *scene) restart(servers ...int) {
	s.hitsServers = true
	s.do(func() error { return s.Target.restart(s.ctx, servers...) })
}

// restartAfterWin restarts the one node that a bare majority shares with its rivals'.
func (s *scene) restartAfterWin() {
	a, b, c, d, e := s.five()
	s.prepare(s.Horizon())
	holder, running := s.invite([]int{d, e}), s.invite([]int{a, b})
	s.win(holder, s.names)
	s.cut(holder, c)
	s.restart(c)
	s.contest(s.names, running, s.invite([]int{a, b}))
}

// restartMajority restarts three nodes under a holder that cannot reclaim there. One rival saw
// them restart, and the other is new.
func (s *scene) restartMajority() {
	a, b, c, d, e := s.five()
	s.prepare(s.Horizon())
	holder, running := s.invite(nil), s.invite([]int{a, b})
	s.win(holder, s.names)
	s.sleep(100 * time.Millisecond) // for the two slowest votes
	s.cut(holder, c, d, e)
	s.restart(c, d, e)
	s.contest(s.names, running, s.invite(nil))
}

// restartUnseen makes a majority young, of which the rival sees only one restart.
func (s *scene) restartUnseen() {
	a, b, c, d, e := s.five()
	s.prepare(s.Horizon())
	holder := s.invite([]int{a, e})
	s.win(holder, s.names)
	s.cut(holder, c, d)
	s.restart(d, e)
	rival := s.invite([]int{b})
	s.restart(c)
	s.contest(s.names, rival)
}

// restartHalf restarts two nodes of a set of four, which leaves neither half a majority.
func (s *scene) restartHalf() {
	a, b, c, d, _ := s.five()
	four := func(config *worker.Config) {
		all := config.Masters
		config.Masters, config.Client.Nodes = []string{all[a], all[b], all[c], all[d]}, []int{a, b, c, d}
	}
	s.prepare(s.Horizon())
	holder := s.invite([]int{d}, four)
	s.win(holder, s.names)
	s.cut(holder, b, c)
	s.restart(b, c)
	s.contest(s.names, s.invite([]int{a}, four))
}

// patient lets a round stay open while a request is held up.
func patient(c *worker.Config) { c.NodeTimeout = 5 * time.Second }

// leaveRoundOpen has a rival ask once for the scene's names, and holds up its request to one node.
func (s *scene) leaveRoundOpen(rival guest, ttl time.Duration, heldUp int) {
	s.link(rival, testbed.Condition{Cut: true}, heldUp)
	s.tell(rival, worker.Order{Names: s.names, TTL: ttl, Work: throughout, Once: true, NoToken: true})
	s.sleep(200 * time.Millisecond)
}

// forgottenVote has d vote for a rival and forget it, while the rival's request to c is held up.
// If the holder reclaimed on d, it could do without c, where the rival then completes a majority.
func (s *scene) forgottenVote() {
	_, _, c, d, e := s.five()
	s.prepare(4 * time.Second)
	holder, rival := s.invite(nil, patient), s.invite(nil, patient)
	s.cut(holder, d, e)
	s.win(holder, s.names)
	s.cut(holder, c)
	expired := s.Clock.Now() + s.ttl
	s.sleep(time.Second)
	s.leaveRoundOpen(rival, s.ttl, c)
	s.mend(holder, d)
	s.restart(d)
	s.sleep(expired + 50*time.Millisecond - s.Clock.Now())
	s.mend(rival, c)
	s.sleep(500 * time.Millisecond)
}

// healOverVote is the same with a rival whose TTL is longer. The holder keeps c until it has
// healed d, and must still not rest on d while the rival's round can be open.
func (s *scene) healOverVote() {
	const rivalTTL = 6 * time.Second
	_, _, c, d, e := s.five()
	s.prepare(time.Second)
	holder, rival := s.invite([]int{d, e}, patient), s.invite(nil, patient)
	s.win(holder, s.names)
	s.leaveRoundOpen(rival, rivalTTL, c)
	s.mend(holder, d, e)
	s.restart(d)
	s.sleep(2 * time.Second)
	s.cut(holder, c)
	s.sleep(s.ttl + 50*time.Millisecond)
	s.mend(rival, c)
	s.sleep(500 * time.Millisecond)
}

// reclaimMidRenewal restarts a node that has said yes to a renewal, and lets the holder reclaim there
// before the other votes come. The key that it puts back must last as long as that renewal promises.
func (s *scene) reclaimMidRenewal() {
	a, b, c, d, e := s.five()
	s.prepare(s.Horizon())
	holder, rival := s.invite([]int{d, e}, patient), s.invite([]int{b, c})
	s.win(holder, s.names)
	s.sleep(s.ttl/3 - 300*time.Millisecond)
	s.link(holder, testbed.Condition{Cut: true}, b, c)
	s.sleep(500 * time.Millisecond)
	s.link(holder, testbed.Condition{ReplyLatency: 200 * time.Millisecond}, a)
	s.restart(a, d, e)
	for end := s.Clock.Now() + 3*time.Second; s.err == nil && s.Clock.Now() < end; s.sleep(20 * time.Millisecond) {
		if s.Servers[a].Admin().Exists(s.ctx, s.names...).Val() > 0 {
			break
		}
	}
	s.cut(holder, a) // before it hears of the reclaim, which it would follow with a renewal
	s.mend(holder, b, c)
	s.pursue(rival, s.names)
	s.gets(rival, s.names, s.pause()+time.Second)
	s.sleep(500 * time.Millisecond)
}

// alias leads two of a rival's addresses to one server, which with one more would be a majority.
func (s *scene) alias() {
	a, b, c, d, e := s.five()
	s.prepare(time.Second)
	twice := func(config *worker.Config) {
		s.Mesh.Point(config.Client.Worker, a)
		config.Masters[b] = s.Mesh.Address(config.Client.Worker)
	}
	holder, rival := s.invite([]int{a, c}), s.invite([]int{d, e}, twice)
	s.win(holder, s.names)
	s.pursue(rival, s.names)
	s.sleep(1500 * time.Millisecond)
}
