//go:build unix

package released

import (
	"fmt"
	"testing"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// A pool is the permits of one name.
type pool struct {
	t    *testing.T
	name string
	kind kind
}

func (s pool) take(p *process, options ...string) hold {
	s.t.Helper()
	return p.take(s.t, s.kind, s.name, options...)
}

// fill checks that p finds so many free permits without waiting, and no more.
func (s pool) fill(p *process, free int) []hold {
	s.t.Helper()
	holds := make([]hold, free)
	for i := range holds {
		holds[i] = s.take(p)
	}
	p.refused(s.t, s.kind, s.name)
	return holds
}

// lapse has p take a permit and let it expire, which no script is told of.
func (s pool) lapse(p *process) {
	s.t.Helper()
	p.await(s.t, s.kind, s.name, "ttl=300ms", "norenewal", "label=lapsing")
	p.awaitExpiry(s.t, s.name, "lapsing")
}

// histories each leave some of three permits free, and say how many. Whatever a remembers
// or stores beside the holders, b changes the holders without keeping that up to date.
var histories = map[string]func(s pool, a, b *process) (free int){
	"b takes after a": func(s pool, a, b *process) int {
		s.take(a)
		s.take(b)
		return 1
	},
	"b releases after a was refused": func(s pool, a, b *process) int {
		ofB := s.take(b)
		s.fill(a, 2)
		release(s.t, ofB)
		return 1
	},
	// The number of holders is the same at both of a's calls, and the slots are not.
	"b takes one and releases another": func(s pool, a, b *process) int {
		first := s.take(b)
		s.take(a)
		s.take(b)
		release(s.t, first)
		return 1
	},
	"b releases one and takes another": func(s pool, a, b *process) int {
		first := s.take(b)
		s.take(a)
		release(s.t, first)
		s.take(b)
		return 1
	},
	// As above, and the holder that expires last is the same too.
	"b swaps one that is neither the first to expire nor the last": func(s pool, a, b *process) int {
		first := s.take(b, "ttl=2m")
		s.take(a, "ttl=1m")
		last := s.take(a, "ttl=3m")
		release(s.t, first)
		s.take(b, "ttl=2m")
		last.renew(s.t)
		return 0
	},
	"b swaps one and a renews": func(s pool, a, b *process) int {
		first, ofA := s.take(b), s.take(a)
		s.take(b)
		release(s.t, first)
		ofA.renew(s.t)
		return 1
	},
	"b swaps one and a releases": func(s pool, a, b *process) int {
		first, ofA := s.take(b), s.take(a)
		s.take(b)
		release(s.t, first, ofA)
		return 2
	},
	"b releases the last": func(s pool, a, b *process) int {
		ofB := s.take(b)
		release(s.t, s.fill(a, 2)...)
		release(s.t, ofB)
		return 3
	},
	"b releases the last and starts a new group": func(s pool, a, b *process) int {
		ofB := s.take(b)
		release(s.t, s.take(a), ofB)
		s.take(b)
		return 2
	},
	"b ends a's full group and starts a new one": func(s pool, a, b *process) int {
		for _, h := range s.fill(a, 3) {
			release(s.t, h.handTo(s.t, b))
		}
		s.take(b)
		s.take(b)
		return 1
	},
	"other kinds come between two groups": func(s pool, a, b *process) int {
		release(s.t, s.take(a).handTo(s.t, b))
		for _, k := range []kind{writer, reader, permits(5)} {
			release(s.t, b.await(s.t, k, s.name))
		}
		b.await(s.t, s.kind, s.name)
		return 2
	},
	"a larger group came before": func(s pool, a, b *process) int {
		for _, h := range (pool{s.t, s.name, permits(5)}).fill(a, 5) {
			release(s.t, h.handTo(s.t, b))
		}
		b.await(s.t, s.kind, s.name)
		return 2
	},
	"b resumes a's": func(s pool, a, b *process) int {
		s.take(a)
		s.take(a).handTo(s.t, b).renew(s.t)
		return 1
	},
	"b resumes a's and releases it": func(s pool, a, b *process) int {
		release(s.t, s.fill(a, 3)[0].handTo(s.t, b))
		return 1
	},
	"b resumes a's and hands it back": func(s pool, a, b *process) int {
		holds := s.fill(a, 3)
		holds[0].handTo(s.t, b).handTo(s.t, a)
		release(s.t, holds[1].handTo(s.t, b).handTo(s.t, a))
		return 1
	},
	"a's is detached and not resumed": func(s pool, a, b *process) int {
		s.take(a).do(s.t, "detach")
		s.take(b)
		return 1
	},
	"b forces a's": func(s pool, a, b *process) int {
		s.take(a, "label=stuck")
		s.fill(a, 2)
		b.force(s.t, s.name, "stuck")
		if b.version == today {
			return 0 // a stand-in has the slot
		}
		return 1
	},
	"a unlocks a forced one whose slot b or a stand-in has taken": func(s pool, a, b *process) int {
		stuck := s.take(a, "label=stuck")
		s.fill(a, 2)
		b.force(s.t, s.name, "stuck")
		if b.version == released {
			s.take(b)
		}
		a.fails(s.t, "lost", "unlock", stuck.id)
		a.settle(s.t, s.name)
		return 0
	},
	"a's expires": func(s pool, a, b *process) int {
		s.take(b)
		s.take(a)
		s.lapse(a)
		return 1
	},
	"a's expires and b takes its slot": func(s pool, a, b *process) int {
		s.take(a)
		s.take(a)
		s.lapse(a)
		s.take(b)
		return 0
	},
	"a's group expires and b starts a new one": func(s pool, a, b *process) int {
		s.lapse(a)
		s.take(b)
		return 2
	},
}

func TestPermitsAreCountedAfterEachHistory(t *testing.T) {
	onOneNode(t, func(t *testing.T, _ rig.Set, a, b *process) {
		names := 0
		for title, history := range histories {
			t.Run(title, func(t *testing.T) {
				// Each version gets to be the first to look, as a look may put things right.
				for _, order := range [][2]*process{{a, b}, {b, a}} {
					names++
					s := pool{t, fmt.Sprint("pool-", names), permits(3)}
					free := history(s, a, b)
					release(t, s.fill(order[0], free)...)
					s.fill(order[1], free)
				}
			})
		}
	})
}

func TestTheFewFreePermitsOfManyAreFound(t *testing.T) {
	const n = 70 // more than a machine word has bits
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		s := pool{t, "many", permits(n)}
		var ofA []hold
		for range n / 2 {
			ofA = append(ofA, s.take(a))
			s.take(b)
		}
		for i := range 5 {
			release(t, ofA[2*i], ofA[2*i+1])
			s.take(a)
			s.fill(b, 1)
		}
	}, pair{oldest, today})
}

func TestTheRenewedPermitsOfADeadHolderComeFree(t *testing.T) {
	onOneNode(t, func(t *testing.T, _ rig.Set, a, b *process) {
		s, brief := pool{t, "pool", permits(3)}, []string{"ttl=" + shortTTL.String(), "label=doomed"}
		s.take(a, brief...).renew(t)
		s.take(a, brief...).renew(t)
		survivor := s.fill(b, 1)[0]
		a.kill()
		b.awaitExpiry(t, s.name, "doomed")
		survivor.renew(t)
		s.fill(b, 2)
	})
}

// Whatever b stored with the permit's first TTL must not expire while a keeps the permit.
func TestAPermitIsCountedLongAfterTheOtherVersionTookItOver(t *testing.T) {
	onOneNode(t, func(t *testing.T, _ rig.Set, a, b *process) {
		s, brief := pool{t, "pool", permits(2)}, "ttl="+shortTTL.String()
		s.take(b, brief).handTo(t, a)
		s.take(b, brief, "norenewal", "label=timer")
		b.awaitExpiry(t, s.name, "timer")
		s.fill(b, 1)
	})
}

// A node that missed a permit is given it at the next renewal, which is one more way in.
func TestAPermitThatIsPutBackOnANodeIsCounted(t *testing.T) {
	bothWays(t, func(t *testing.T, nodes rig.Set, a, b *process) {
		s, links := pool{t, "pool", permits(3)}, nodes.Links()
		s.take(b)
		cutOff := start(t, a.version, links.Addrs())
		links[0].Refuse()
		h := s.take(cutOff)
		links[0].Heal()
		rig.Eventually(t, "the permit to be put back", func() bool {
			h.renew(t)
			return len(a.inspect(t, s.name).Nodes[0].Holds) == 2
		})
		release(t, s.fill(b, 1)...)
		s.fill(a, 1)
	})
}
