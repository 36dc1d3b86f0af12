package integration_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestWaitersBehindAHoldOfManyTTLsGetTheirTurnsInOrder(t *testing.T) {
	t.Parallel()
	const ttl = 700 * ms
	nodes := rig.Start(t, 3)
	lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, redlock.WithTTL(ttl))
	waiters, arrivals := newTurns(t), []string{"a", "b", "c", "d", "e", "f"}
	for i, who := range arrivals {
		waiters.ask(who, rig.Locker(t, nodes.Addrs()), redlock.WithTTL(ttl))
		awaitPlaces(t, nodes, i+1)
	}

	requireKept(t, lock, 4*ttl)
	require.Empty(t, waiters.order)
	require.NoError(t, lock.Unlock(t.Context()))

	assert.Equal(t, arrivals, waiters.await())
	nodes.AwaitEmpty()
}

func TestGoroutinesOfOneClientShareAPlaceAndKeepTheirOrder(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs())
	lock := holdEverywhere(t, c, nodes, longTTL)
	waiters, arrivals := newTurns(t), []string{"a", "b", "c", "d", "e", "f"}
	for i, who := range arrivals {
		waiters.ask(who, c)
		awaitPlaces(t, nodes, 1)
		awaitGoroutines(t, c, i+1)
	}

	require.NoError(t, lock.Unlock(t.Context()))

	assert.Equal(t, arrivals, waiters.await())
	nodes.AwaitEmpty()
}

func TestClientThatAsksOnceGoesBeforeOneThatLocksInALoop(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	looper, other := rig.Locker(t, nodes.Addrs()), rig.Locker(t, nodes.Addrs())
	lock := holdEverywhere(t, looper, nodes, longTTL)
	for round := range 20 {
		// Not by counting places: a node that refused the holder still has its place.
		var old []string
		for _, n := range nodes {
			old = append(old, placesOn(t, n)...)
		}
		waiter := newTurns(t)
		waiter.ask("other", other)
		for _, n := range nodes {
			rig.Eventually(t, "the other's place", func() bool {
				require.Empty(t, waiter.order, "a second holder")
				return slices.ContainsFunc(placesOn(t, n), func(place string) bool { return !slices.Contains(old, place) })
			})
		}

		require.NoError(t, lock.Unlock(t.Context()))
		lock = mustLock(t, looper, longTTL)

		require.Len(t, waiter.order, 1, "overtaken in round %d", round)
		waiter.await()
	}
}

func TestClientWithManyGoroutinesCannotStarveAnother(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	crowded := rig.Locker(t, nodes.Addrs())
	lock := holdEverywhere(t, crowded, nodes, longTTL)
	waiters := newTurns(t)
	for range 50 {
		waiters.ask("crowd", crowded)
	}
	awaitPlaces(t, nodes, 1)
	awaitGoroutines(t, crowded, 50)
	waiters.ask("other", rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 2)

	require.NoError(t, lock.Unlock(t.Context()))

	assert.Equal(t, 1, slices.Index(waiters.await(), "other"))
}

func TestAThousandGoroutinesThatWaitCostANodeFewCommands(t *testing.T) {
	// Not parallel: its load would hold up the renewals of tests with short TTLs.
	nodes := rig.Start(t, 3)
	holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
	c, waiters := rig.Locker(t, nodes.Addrs()), newTurns(t)
	for range 1000 {
		waiters.ask("", c)
	}
	awaitPlaces(t, nodes, 1)
	awaitGoroutines(t, c, 1000)

	nodes.Do("config", "resetstat")
	time.Sleep(2 * time.Second)
	for _, n := range nodes {
		assert.Less(t, n.Stat("total_commands_processed"), 200, "in 2 s, with those inside scripts")
	}

	require.NoError(t, c.Close())
	for _, result := range waiters.results {
		requireClosedError(t, rig.Receive(t, "the wait to end", result))
	}
}

func TestUncontendedLockIsOneSETAndNoSubscription(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Warm(t, rig.Locker(t, nodes.Addrs()))
	for range 5 {
		nodes.Do("config", "resetstat")
		lock := mustLock(t, c, longTTL)
		nodes.AwaitHeld(name)
		for _, n := range nodes {
			assert.Equal(t, 1, n.Calls("set"))
			assert.Zero(t, n.Calls("eval", "evalsha"))
		}

		require.NoError(t, lock.Unlock(t.Context()))
		nodes.AwaitEmpty()
		for _, n := range nodes {
			assert.Zero(t, n.Calls("zadd", "publish", "subscribe"))
			assert.Zero(t, n.Subscribers())
		}
	}
}

func TestWaiterThatGivesUpLeavesTheLine(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
	quit := startQuitter(t, rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 1)

	quit()

	awaitPlaces(t, nodes, 0)
	for _, n := range nodes {
		assert.Equal(t, []string{name}, n.Keys())
		assert.Zero(t, n.Stat("expired_keys"), "the line was left to expire")
	}
}

func TestWaiterThatGivesUpPassesItsTurnOn(t *testing.T) {
	t.Parallel()
	const turnLife = 750 * ms // after which the next would get in anyway
	nodes := rig.Start(t, 3)
	lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
	links := nodes.Links()
	quit := startQuitter(t, rig.Locker(t, links.Addrs()))
	awaitPlaces(t, nodes, 1)
	next := newTurns(t)
	next.ask("next", rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 2)
	links.Cut() // so that the first does not hear of its turn

	took := rig.Timed(func() {
		require.NoError(t, lock.Unlock(t.Context()))
		require.Contains(t, nodes.AwaitHeld(name), "turn")
		quit()
		links.Heal()
		next.await()
	})

	assert.Less(t, took, turnLife)
	nodes.AwaitEmpty()
}

func TestClientKeepsItsPlaceWhenItsFirstGoroutineGivesUp(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
	c, waiters := rig.Locker(t, nodes.Addrs()), newTurns(t)
	quit := startQuitter(t, c)
	awaitPlaces(t, nodes, 1)
	waiters.ask("heir", c)
	awaitGoroutines(t, c, 2)
	waiters.ask("later", rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 2)

	quit()
	time.Sleep(200 * ms) // the line has two places before the change and after
	awaitPlaces(t, nodes, 2)
	require.NoError(t, lock.Unlock(t.Context()))

	assert.Equal(t, []string{"heir", "later"}, waiters.await())
}

func TestWaiterPastTheLimitIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	for kind, clients := range map[string]int{"goroutines of one client": 1, "clients": 4} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
			var cs []*redlock.Client
			for range clients {
				cs = append(cs, rig.Locker(t, nodes.Addrs()))
			}
			waiters, limit := newTurns(t), redlock.WithMaxWaiters(3)
			for i := range 3 {
				waiters.ask(fmt.Sprint(i), cs[i%clients], limit)
				awaitPlaces(t, nodes, i%clients+1)
			}
			last := cs[clients-1]
			if clients == 1 {
				time.Sleep(200 * ms) // a probe would itself count toward the limit
			}

			_, err := last.Lock(within(t, 2*time.Second), name, limit)

			require.ErrorIs(t, err, redlock.ErrTooManyWaiters)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
			assert.NotErrorIs(t, err, redlock.ErrTaken)
			assert.NotErrorIs(t, err, context.DeadlineExceeded)
			waiters.ask("with a higher limit", last, redlock.WithMaxWaiters(4))
			awaitPlaces(t, nodes, clients)
			waiters.after(lock)
			nodes.AwaitEmpty()
		})
	}
}

func TestDeadWaitersHoldUpALiveOneForUnderThreeSeconds(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
	links := nodes.Links()
	for range 20 {
		startQuitter(t, rig.Open(t, links.Addrs()))
	}
	awaitPlaces(t, nodes, 20)
	live := newTurns(t)
	live.ask("live", rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 21)

	links.Refuse()

	assert.Less(t, live.after(lock), 3*time.Second)
	nodes.AwaitEmpty()
}

func TestLineOfOnlyDeadWaitersExpires(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
	links := nodes.Links()
	startQuitter(t, rig.Open(t, links.Addrs()))
	awaitPlaces(t, nodes, 1)
	links.Refuse()

	require.NoError(t, lock.Unlock(t.Context()))

	require.Contains(t, nodes.AwaitHeld(name), "turn")
	nodes.AwaitEmpty()
}

func TestLinesThatDifferBetweenNodesCostAMoment(t *testing.T) {
	t.Parallel()
	for fault, inject := range map[string]func(t *testing.T, nodes rig.Set){
		"each node has another first": func(t *testing.T, nodes rig.Set) {
			places := placesOn(t, nodes[0])
			require.Len(t, places, len(nodes))
			for i, n := range nodes {
				n.Do("zadd", lineKey, 1, places[i])
			}
		},
		"a majority has lost the line": func(_ *testing.T, nodes rig.Set) { nodes[:2].Do("del", lineKey) },
		"a node has restarted":         func(_ *testing.T, nodes rig.Set) { nodes[0].Restart() },
		"one is frozen and one has lost the line": func(_ *testing.T, nodes rig.Set) {
			nodes[0].Freeze()
			nodes[1].Do("del", lineKey)
		},
	} {
		t.Run(fault, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
			waiters := newTurns(t)
			for i := range 3 {
				waiters.ask("", rig.Locker(t, nodes.Addrs()))
				awaitPlaces(t, nodes, i+1)
			}

			inject(t, nodes)

			assert.Less(t, waiters.after(lock), 3*time.Second)
			nodes[1:].AwaitEmpty()
		})
	}
}
