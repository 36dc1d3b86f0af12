package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// stage is a point at which a slot's move can stall.
type stage struct {
	what  string
	reach func(move *rig.Move, name string)
}

var (
	noKeyMoved    = stage{"no key moved", func(*rig.Move, string) {}}
	lockKeyMoved  = stage{"the lock's key moved", func(move *rig.Move, name string) { move.Carry(name) }}
	everyKeyMoved = stage{"every key moved", func(move *rig.Move, _ string) { move.CarryAll() }}

	everyStage = []stage{noKeyMoved, lockKeyMoved, everyKeyMoved}
)

// groups are the kinds whose holders have a key of their own, beside the lock's.
var groups = map[string]redlock.LockOption{"reader": redlock.WithShared(), "permit": redlock.WithPermits(2)}

// caught is a lock in a slot that moves.
type caught struct {
	stage
	name string
	lock *redlock.Lock
	move *rig.Move
}

// catch takes one lock for each stage, and stalls the move of its slot there. It
// calls target once the locks are held.
func catch(cluster *rig.Cluster, stages []stage, take func(name string) *redlock.Lock, target func() *rig.Shard) (locks []caught) {
	for i, name := range cluster.Shards[0].Names("moving", len(stages)) {
		locks = append(locks, caught{stage: stages[i], name: name, lock: take(name)})
	}
	to := target()
	for i, c := range locks {
		locks[i].move = cluster.BeginMove(c.name, to)
		c.reach(locks[i].move, c.name)
	}
	return locks
}

// requireSurvival keeps the moves stalled for longer than the TTL, and then ends them.
func requireSurvival(t *testing.T, rival *redlock.Client, locks []caught) {
	t.Helper()
	var names []string
	for _, c := range locks {
		names = append(names, c.name)
	}
	requireShutOut(t, rival, ttl+time.Second, names...)
	for _, c := range locks {
		require.NoError(t, context.Cause(c.lock.Context()), c.what)
		c.move.Finish()
		assert.NoError(t, c.lock.Extend(t.Context()), c.what)
		assert.ErrorIs(t, refusal(t, rival, c.name, shortTTL), redlock.ErrTaken, c.what)
		require.NoError(t, c.lock.Unlock(t.Context()), c.what)
		assert.NoError(t, mustLock(t, rival, c.name, shortTTL).Unlock(t.Context()), c.what)
	}
}

func twoShards(t *testing.T) (cluster *rig.Cluster, second func() *rig.Shard) {
	cluster = rig.StartCluster(t, rig.ClusterConfig{Shards: 2})
	return cluster, func() *rig.Shard { return cluster.Shards[1] }
}

func TestLockSurvivesAMoveThatOutlastsItsTTL(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder := locker(t, cluster)
	take := func(name string) *redlock.Lock { return mustTryLock(t, holder, name, shortTTL) }
	requireSurvival(t, locker(t, cluster), catch(cluster, everyStage, take, second))
}

func TestGroupSurvivesAMoveThatOutlastsItsTTL(t *testing.T) {
	t.Parallel()
	requireGroupsSurvive(t, noKeyMoved, everyKeyMoved)
}

func requireGroupsSurvive(t *testing.T, stages ...stage) {
	together(t, groups, func(t *testing.T, option redlock.LockOption) {
		cluster, second := twoShards(t)
		holder := locker(t, cluster)
		take := func(name string) *redlock.Lock { return mustTryLock(t, holder, name, shortTTL, option) }
		requireSurvival(t, locker(t, cluster), catch(cluster, stages, take, second))
	})
}

// Neither shard alone can tell here who holds the name.
func TestMoveThatPartsAGroupsKeysAdmitsNobodyBesideItsHolders(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder, rival := locker(t, cluster), locker(t, cluster)
	permit := redlock.WithPermits(2)
	var held rig.Held
	name := catch(cluster, []stage{lockKeyMoved}, func(name string) *redlock.Lock {
		held = holdAll(t, holder, []string{name, name}, shortTTL, permit)
		return held[0]
	}, second)[0].name

	admitted := func(kind redlock.LockOption) bool {
		_, err := rival.TryLock(t.Context(), name, kind)
		return err == nil
	}
	valid := func(lock *redlock.Lock) bool { return lock.Context().Err() == nil }
	for start := time.Now(); time.Since(start) < ttl+time.Second; time.Sleep(20 * ms) {
		if admitted(permit) {
			require.False(t, valid(held[0]) && valid(held[1]), "a third permit of two")
		}
		if admitted(redlock.WithExclusive()) {
			require.False(t, valid(held[0]) || valid(held[1]), "a writer beside a permit")
		}
	}
}

func TestGroupThatIsLeftDuringAMoveIsFreeAfterIt(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder, rival := locker(t, cluster), locker(t, cluster)
	take := func(name string) *redlock.Lock { return mustTryLock(t, holder, name, longTTL, redlock.WithShared()) }
	for _, c := range catch(cluster, everyStage, take, second) {
		assert.NotErrorIs(t, c.lock.Unlock(t.Context()), redlock.ErrLost, c.what)
		c.move.Finish()
		_, err := rival.Lock(within(t, rig.Patience), c.name)
		assert.NoError(t, err, c.what)
	}
}

func TestLockSurvivesAMoveToAShardNewerThanItself(t *testing.T) {
	t.Parallel()
	cluster, _ := twoShards(t)
	holder := locker(t, cluster)
	take := func(name string) *redlock.Lock { return mustTryLock(t, holder, name, shortTTL) }
	requireSurvival(t, locker(t, cluster), catch(cluster, everyStage, take, cluster.AddShard))
}

func TestTokenAndWaiterMoveWithTheirLock(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder, rival := locker(t, cluster), locker(t, cluster)
	tokens, served := map[string]int64{}, map[string]<-chan error{}
	locks := catch(cluster, everyStage, func(name string) *redlock.Lock {
		lock := mustTryLock(t, holder, name, shortTTL)
		tokens[name] = mustFence(t, lock)
		served[name] = queue(t, rival, name)
		return lock
	}, second)

	time.Sleep(ttl + time.Second)
	for _, c := range locks {
		c.move.Finish()
		require.Empty(t, served[c.name], "%s: the waiter left the line", c.what)
		require.NoError(t, c.lock.Unlock(t.Context()), c.what)
		require.NoError(t, rig.Receive(t, "the waiter's turn", served[c.name]), c.what)
		assert.Greater(t, mustFence(t, mustLock(t, rival, c.name)), tokens[c.name], c.what)
	}
}

func TestTokenAskedForDuringAMoveComesByItsEnd(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder := locker(t, cluster)
	earlier := map[string]int64{}
	take := func(name string) *redlock.Lock {
		first := mustTryLock(t, holder, name)
		earlier[name] = mustFence(t, first)
		require.NoError(t, first.Unlock(t.Context()))
		return mustTryLock(t, holder, name, longTTL)
	}
	for _, c := range catch(cluster, everyStage, take, second) {
		token := rig.Go(func() int64 {
			token, err := c.lock.Fence(t.Context())
			assert.NoError(t, err, c.what)
			return token
		})
		time.Sleep(200 * ms)
		c.move.Finish()
		assert.Greater(t, rig.Receive(t, "a token", token), earlier[c.name], c.what)
	}
}

func TestLockIsReleasedAndTakenAgainDuringAMove(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder, rival := locker(t, cluster), locker(t, cluster)
	take := func(name string) *redlock.Lock {
		lock := mustTryLock(t, holder, name, longTTL)
		mustFence(t, lock) // leaves a side key in the slot
		return lock
	}
	for _, c := range catch(cluster, everyStage, take, second) {
		require.NoError(t, c.lock.Unlock(t.Context()), c.what)
		next := mustTryLock(t, rival, c.name, longTTL)
		assert.ErrorIs(t, refusal(t, holder, c.name), redlock.ErrTaken, c.what)
		assert.NoError(t, cycle(t.Context(), holder, "{"+c.name+"}:neighbour"), c.what)

		c.move.Finish()
		assert.ErrorIs(t, refusal(t, holder, c.name), redlock.ErrTaken, c.what)
		assert.NoError(t, next.Unlock(t.Context()), c.what)
	}
}

func TestWaiterIsServedDuringAMove(t *testing.T) {
	t.Parallel()
	cluster, second := twoShards(t)
	holder, rival := locker(t, cluster), locker(t, cluster)
	served := map[string]<-chan error{}
	locks := catch(cluster, everyStage, func(name string) *redlock.Lock {
		lock := mustTryLock(t, holder, name, longTTL)
		served[name] = queue(t, rival, name)
		return lock
	}, second)

	for _, c := range locks {
		require.NoError(t, c.lock.Unlock(t.Context()), c.what)
	}
	for _, c := range locks {
		assert.NoError(t, rig.Receive(t, "the waiter's turn with "+c.what, served[c.name]), c.what)
	}
}

func TestSlotThatKeepsMovingNeverHasTwoHolders(t *testing.T) {
	t.Parallel()
	cluster, _ := twoShards(t)
	name := cluster.Shards[0].Name("contended")
	clients := []*redlock.Client{locker(t, cluster), locker(t, cluster), rig.Open(t, cluster.Addrs()[1:], patient)}

	var writers, readers, holds atomic.Int64
	work := func(inside *atomic.Int64) func(context.Context) error {
		return func(context.Context) error {
			inside.Add(1)
			defer inside.Add(-1)
			holds.Add(1)
			time.Sleep(5 * ms)
			if w := writers.Load(); w > 1 || w == 1 && readers.Load() > 0 {
				return errors.New("a writer was not alone")
			}
			return nil
		}
	}
	var stop atomic.Bool
	var callers errgroup.Group
	for i := range 12 {
		kind, inside := redlock.WithExclusive(), &writers
		if i%4 == 0 {
			kind, inside = redlock.WithShared(), &readers
		}
		callers.Go(func() (err error) {
			for err == nil && !stop.Load() {
				err = clients[i%len(clients)].Do(within(t, 3*rig.Patience), name, work(inside), kind, shortTTL)
			}
			return err
		})
	}

	for i := range 8 {
		move := cluster.BeginMove(name, cluster.Shards[(i+1)%2])
		time.Sleep(100 * ms)
		for _, key := range move.Left() {
			move.Carry(key)
			time.Sleep(50 * ms)
		}
		move.Finish()
		before := holds.Load()
		rig.Eventually(t, "holds to go on after a move", func() bool { return holds.Load() > before+3 })
	}
	stop.Store(true)
	assert.NoError(t, callers.Wait())
}
