//go:build unix

package released

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// eachNetwork runs a test with processes of both versions: once with all nodes in reach,
// and once with a process of each version for each majority of three nodes.
func eachNetwork(t *testing.T, test func(t *testing.T, processes []*process, whole bool)) {
	t.Parallel()
	t.Run("whole", func(t *testing.T) {
		t.Parallel()
		addrs := rig.Start(t, 3).Addrs()
		var processes []*process
		for _, v := range []version{released, today, released, today} {
			processes = append(processes, start(t, v, addrs))
		}
		test(t, processes, true)
	})
	t.Run("different majorities", func(t *testing.T) {
		t.Parallel()
		nodes := rig.Start(t, 3)
		var processes []*process
		for i, node := range nodes {
			addrs, link := nodes.Addrs(), rig.NewProxy(t, node.Addr())
			addrs[i] = link.Addr()
			processes = append(processes, start(t, released, addrs), start(t, today, addrs))
			link.Refuse()
		}
		test(t, processes, false)
	})
}

// One step at a time, so the test knows how many are free: a try must succeed if any is.
func TestPermitsAreCountedAlongARandomHistory(t *testing.T) {
	eachNetwork(t, func(t *testing.T, processes []*process, whole bool) {
		sideBySide(t, []kind{permits(1), permits(2), permits(5)}, func(t *testing.T, k kind) {
			n := k.room
			s, random := pool{t, k.title, k}, rand.New(rand.NewPCG(1, uint64(n)))
			var holds []hold
			labels := map[hold]string{}
			for step := range 100 {
				p, label := processes[random.IntN(len(processes))], fmt.Sprint("step-", step)
				if len(holds) == 0 || random.IntN(5) < 2 {
					if len(holds) == n {
						s.fill(p, 0)
						continue
					}
					h := s.take(p, "label="+label)
					holds, labels[h] = append(holds, h), label
					continue
				}
				i := random.IntN(len(holds))
				// Only a client that reaches a hold's majority can resume it, or see it to force it.
				switch choice := random.IntN(6); {
				case choice == 0:
					holds[i].renew(t)
				case choice == 1 && whole:
					holds[i] = holds[i].handTo(t, p, "label="+label)
					labels[holds[i]] = label
				case choice == 2 && whole && p.version == released:
					p.force(t, s.name, labels[holds[i]])
					holds = slices.Delete(holds, i, i+1)
				// Today's leaves a stand-in, which only a holder of today's takes away.
				case choice == 2 && whole && holds[i].by.version == today:
					p.force(t, s.name, labels[holds[i]])
					holds[i].by.fails(t, "lost", "unlock", holds[i].id)
					holds[i].by.settle(t, s.name)
					holds = slices.Delete(holds, i, i+1)
				default:
					release(t, holds[i])
					holds = slices.Delete(holds, i, i+1)
				}
			}
			s.fill(processes[1], n-len(holds))
		})
	})
}

func TestContendersNeverExceedTheLimit(t *testing.T) {
	eachNetwork(t, func(t *testing.T, processes []*process, _ bool) {
		for _, k := range []kind{writer, permits(3)} {
			var (
				inside  atomic.Int32
				callers sync.WaitGroup
			)
			for _, p := range processes {
				callers.Go(func() { visit(t, p, k, &inside) })
				callers.Go(func() { visit(t, p, k, &inside) })
				callers.Go(func() { visit(t, p, k, &inside, "wait=0s") })
			}
			callers.Wait()
		}
	})
}

// visit takes the lock a few times. It counts a hold from the reply to just before the
// release, which lies within the real hold, so it never counts too many.
func visit(t *testing.T, p *process, k kind, inside *atomic.Int32, options ...string) {
	for range 4 {
		r := p.call(k.command(k.title, options...)...)
		if r.is("taken") {
			continue
		}
		if !assert.True(t, r.ok(), "%s: %v", p.version, r) {
			return
		}
		assert.LessOrEqual(t, int(inside.Add(1)), k.room, "holders of %s", k.title)
		time.Sleep(10 * time.Millisecond)
		inside.Add(-1)
		r = p.call("unlock", r.text)
		assert.True(t, r.ok(), "%s: %v", p.version, r)
	}
}

func TestACrowdGetsEveryPermitAndNoMore(t *testing.T) {
	eachNetwork(t, func(t *testing.T, processes []*process, _ bool) {
		k := permits(3 * len(processes))
		var turns []<-chan reply
		for range 3 {
			for _, p := range processes {
				turns = append(turns, p.send(k.command("pool")...))
			}
		}
		for _, turn := range turns {
			r := rig.Receive(t, "a permit for each caller", turn)
			require.True(t, r.ok(), r)
		}
		for _, p := range processes {
			p.refused(t, k, "pool")
		}
	})
}
