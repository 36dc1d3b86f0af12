package kinds

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func only(names ...string) kind { return kind{title: "names", names: names} }

func TestOppositeOrdersAndRepeatsDoNotDeadlock(t *testing.T) {
	askers := []kind{only("a", "b"), only("b", "a"), only("c", "b", "c"), only("c", "a", "b"), only("b")}
	eachMinority(t, len(askers), func(t *testing.T, cs []*redlock.Client) {
		var room atomic.Int32 // all ask for b
		together(cs, func(i int, c *redlock.Client) {
			askers[i].turns(t, c, 8, func() { assert.Equal(t, 1, visit(&room)) })
		})
	})
}

func TestOneOfTwoSimultaneousTriesInOppositeOrdersWins(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs, orders := clients(t, nodes, 2), []kind{only("a", "b"), only("b", "a")}
	for round := range 20 {
		locks := race(t, cs, redlock.ErrTaken, func(i int, c *redlock.Client) (*redlock.Lock, error) {
			return orders[i].lock(t.Context(), c, once)
		})
		assert.Len(t, locks, 1, "round %d", round)
		unlock(t, locks...)
		nodes.AwaitEmpty()
	}
}

func TestLockAllTakesAllOrNone(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	cs := clients(t, nodes, 2)
	for held, free := range map[string]string{name: other, other: name} {
		single := only(held).await(t, cs[0])
		several.refused(t, cs[1])
		unlock(t, only(free).await(t, cs[0]), single)
	}

	all := several.await(t, cs[1])
	for _, n := range several.names {
		only(n).refused(t, cs[0])
		found, _ := redlock.FromContext(all.Context(), n)
		assert.Same(t, all, found)
	}
	unlock(t, all)
	nodes.AwaitEmpty()
}

// Two clients take turns at each name, so the names are never free by chance.
func TestLockAllIsNotStarvedBySingleNames(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	var served atomic.Bool
	var singles atomic.Int32
	together(clients(t, nodes, 5), func(i int, c *redlock.Client) {
		if i < 4 {
			for !served.Load() {
				only(several.names[i%2]).turns(t, c, 1, func() { singles.Add(1); time.Sleep(5 * ms) })
			}
			return
		}
		defer served.Store(true)
		assert.Eventually(t, func() bool { return singles.Load() > 8 }, rig.Patience, ms)
		several.turns(t, c, 5, func() {})
	})
	nodes.AwaitEmpty()
}

func TestLosingOneNameLosesAll(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	all := several.take(t, client(t, nodes.Addrs()))
	nodes.AwaitHeld(other)
	nodes.Do("set", other, "a stranger")
	require.ErrorIs(t, all.Extend(t.Context()), redlock.ErrLost)
	require.ErrorIs(t, ended(t, all), redlock.ErrLost)

	require.ErrorIs(t, all.Unlock(t.Context()), redlock.ErrLost)
	assert.Equal(t, "a stranger", nodes.AwaitHeld(other))
	nodes.Do("del", other)
	nodes.AwaitEmpty()
}

// The clocks alone would order the tokens, so one name's mark is put far ahead of them.
func TestLockAllsTokenIsAboveThoseOfEachName(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	for i, ahead := range several.names {
		cs := clients(t, nodes, 3)
		mark := time.Now().Add(time.Duration(i+1) * time.Hour).UnixMicro()
		nodes.Do("set", ahead+"{"+ahead+"}:fence~redlock", mark)
		last := mark
		for j, k := range []kind{only(ahead), several, only(several.names[1-i])} {
			lock := k.await(t, cs[j])
			next := token(t, lock)
			assert.Greater(t, next, last, "%v", k.names)
			last = next
			unlock(t, lock)
		}
	}
}
