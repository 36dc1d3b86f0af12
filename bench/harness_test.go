package bench

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryContenderDoesWork(t *testing.T) {
	nodes := ownServers(t)
	for _, c := range contenders {
		t.Run(c.name, func(t *testing.T) {
			l := &load{workload: workload{callers: 4, name: freshName}}
			t.Cleanup(func() { assert.NoError(t, l.firstErr) }) // runs once the callers have stopped
			c.start(t, unevenLinks(t, nodes), l)
			waitFor(t, "a dozen operations", func() bool { return l.done.Load() >= 12 })
		})
	}
}

func TestEveryContenderDoesWorkOnOneNode(t *testing.T) {
	node := ownServers(t)[:1]
	for _, c := range singleContenders {
		t.Run(c.name, func(t *testing.T) {
			l := &load{workload: workload{callers: 4, name: freshName}}
			t.Cleanup(func() { assert.NoError(t, l.firstErr) })
			c.start(t, loopback(t, node), l)
			waitFor(t, "a dozen operations", func() bool { return l.done.Load() >= 12 })
		})
	}
}

type unlockResult struct{ err error }

func (u unlockResult) Unlock(context.Context) error { return u.err }

func TestOnlySuccessWithinTheWindowIsWork(t *testing.T) {
	refused := errors.New("refused")
	for name, tc := range map[string]struct {
		lockErr, unlockErr error
		ops, failed        int
	}{
		"success":       {ops: 20},
		"failed lock":   {lockErr: refused, failed: 30},
		"failed unlock": {unlockErr: refused, failed: 30},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				fake := library("fake", func(testing.TB, []string) locker {
					return func(context.Context, string) (held, error) {
						time.Sleep(10 * time.Millisecond)
						return unlockResult{tc.unlockErr}, tc.lockErr
					}
				})
				l := &load{workload: workload{callers: 2, name: freshName, keepWaits: true}}
				fake.start(t, network{}, l)
				time.Sleep(55 * time.Millisecond)

				w := l.watch(100 * time.Millisecond)

				assert.EqualValues(t, tc.ops, w.ops)
				assert.Len(t, w.waits, tc.ops)
				l.mu.Lock()
				defer l.mu.Unlock()
				assert.Equal(t, tc.failed, l.failed)
			})
		})
	}
}

func TestCountCopiesSeesWhatEachServerHolds(t *testing.T) {
	addrs := ownServers(t).addrs()
	clients := dial(addrs[:2])
	defer hangUp(t, clients)
	for _, client := range clients {
		require.NoError(t, client.Set(t.Context(), "twice", "x", 0).Err())
	}
	assert.Equal(t, []int{0, 2}, countCopies(t, addrs, []string{"nowhere", "twice"}))
}

func TestEveryWaiterGetsTurnsAndCostsCommands(t *testing.T) {
	for _, w := range waiters {
		t.Run(w.name, func(t *testing.T) {
			addrs := ownServers(t)[:w.nodes].addrs()
			observers := dial(addrs)
			defer hangUp(t, observers)
			idle := meanCommands(t, observers)

			s := briefTurns(3, 0).run(t, w.open, addrs, func() {
				waitFor(t, "a thousand commands", func() bool { return meanCommands(t, observers) > idle+1000 })
			})

			assert.Positive(t, s.holds())
			assert.Zero(t, s.overlaps.Load())
			assert.NoError(t, s.failures.firstErr)
		})
	}
}

func TestContestSeesTwoHolders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		letsAllIn := func(testing.TB, []string) locker {
			return func(context.Context, string) (held, error) { return unlockResult{}, nil }
		}
		s := briefTurns(2, 0).run(t, letsAllIn, nil, func() { time.Sleep(9 * time.Millisecond) })
		assert.EqualValues(t, 5, s.overlaps.Load())
	})
}

func TestContestCountsTheWaitOfAStarvedClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opened := 0
		favoursTheFirst := func(testing.TB, []string) locker {
			opened++
			starved := opened > 1
			return func(ctx context.Context, _ string) (held, error) {
				if starved {
					<-ctx.Done()
					return nil, ctx.Err()
				}
				return unlockResult{}, nil
			}
		}

		s := briefTurns(2, 5*time.Millisecond).run(t, favoursTheFirst, nil, func() { time.Sleep(6 * time.Millisecond) })

		assert.Equal(t, []int{3, 0}, s.turns)
		assert.Equal(t, []time.Duration{0, 0, 0, 11 * time.Millisecond}, s.waits)
		assert.NoError(t, s.failures.firstErr, "a wait that is cut off has not failed")
	})
}
