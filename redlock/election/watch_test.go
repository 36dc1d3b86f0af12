package election_test

import (
	"context"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

const (
	atOnce = 10 * time.Millisecond
	// byPoll is the time between looks, and the time that a holder has to proclaim its term.
	byPoll = 1500*time.Millisecond + atOnce
)

var nobody election.State

// follower has the states that a watch has yielded, and is closed at its end.
type follower chan election.State

func follow(ctx context.Context, c *redlock.Client) follower {
	f := make(follower, 1000)
	go func() {
		defer close(f)
		for state := range election.Watch(ctx, c, name) {
			f <- state
		}
	}()
	return f
}

func (f follower) next(t *testing.T, within time.Duration) election.State {
	t.Helper()
	select {
	case state, open := <-f:
		require.True(t, open, "the watch has ended")
		return state
	case <-time.After(within):
		require.FailNow(t, "no change", "within %v", within)
		return nobody
	}
}

// nextLeader passes over the vacancy between two leaders.
func (f follower) nextLeader(t *testing.T, within time.Duration) election.State {
	t.Helper()
	began := time.Now()
	if state := f.next(t, within); state != nobody {
		return state
	}
	return f.next(t, within-time.Since(began))
}

func (c candidate) state(t *testing.T, label string) election.State {
	t.Helper()
	return election.State{Label: label, Term: c.elected(t, 10*ttl).term}
}

func TestWatchShowsEachChangeAtOnce(t *testing.T) {
	for fault, strike := range map[string]func(*redlocktest.Nodes){
		"healthy": func(*redlocktest.Nodes) {}, "a node is down": func(nodes *redlocktest.Nodes) { nodes.Stop(0) },
	} {
		t.Run(fault, func(t *testing.T) {
			bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
				strike(nodes)
				f := follow(t.Context(), nodes.Client(t))
				require.Equal(t, nobody, f.next(t, atOnce))
				a, b := campaign(t, nodes, "a"), campaign(t, nodes, "b:with:colons")
				require.Equal(t, a.state(t, "a"), f.next(t, atOnce))
				time.Sleep(3 * ttl)
				require.Empty(t, f, "nothing has changed")

				a.resign()
				require.Equal(t, b.state(t, "b:with:colons"), f.nextLeader(t, atOnce))
				b.resign()
				require.Equal(t, nobody, f.next(t, atOnce))
			})
		})
	}
}

func TestWatchShowsAResignationThoughTheLeaderClosesAtOnce(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, f := campaign(t, nodes, "a"), follow(t.Context(), nodes.Client(t))
		require.Equal(t, a.state(t, "a"), f.next(t, atOnce))
		time.Sleep(atOnce)
		a.resign()
		require.ErrorIs(t, <-a.result, context.Canceled)
		require.NoError(t, a.client.Close())
		assert.Equal(t, nobody, f.next(t, atOnce))
	})
}

func TestWatchShowsAForcedReleaseAtOnce(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		a, f := campaign(t, nodes, "a"), follow(t.Context(), c)
		require.Equal(t, a.state(t, "a"), f.next(t, atOnce))
		time.Sleep(atOnce)
		status, err := c.Inspect(t.Context(), name)
		require.NoError(t, err)
		require.NoError(t, c.ForceRelease(t.Context(), status.Holds[0]))
		assert.Equal(t, nobody, f.next(t, atOnce))
		assert.Equal(t, a.state(t, "a"), f.next(t, atOnce), "it has campaigned again")
	})
}

func TestWatchShowsADeathWithinATTL(t *testing.T) {
	for lived := time.Duration(0); lived < ttl/3; lived += 170 * time.Millisecond {
		bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
			a := campaign(t, nodes, "a")
			time.Sleep(ttl - 300*time.Millisecond) // so that looks and renewals are out of step
			f := follow(t.Context(), nodes.Client(t))
			require.Equal(t, a.state(t, "a"), f.next(t, atOnce))
			time.Sleep(300*time.Millisecond + lived)
			require.NoError(t, a.client.Close())
			assert.Equal(t, nobody, f.next(t, ttl))
		})
	}
}

func TestALateWatchGetsTheTermOfALongReign(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a := campaign(t, nodes, "a")
		time.Sleep(90 * time.Second) // past the life of the fencing mark, and of the first record
		assert.Equal(t, a.state(t, "a"), follow(t.Context(), nodes.Client(t)).next(t, atOnce))
	})
}

func TestWatchGoesOnThroughAnOutage(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, early := campaign(t, nodes, "a"), follow(t.Context(), nodes.Client(t))
		first := a.state(t, "a")
		require.Equal(t, first, early.next(t, atOnce))

		end := nodes.Outage()
		time.Sleep(ttl / 2)
		end()
		time.Sleep(ttl)
		require.Empty(t, early, "the leader has outlasted a short outage")

		end = nodes.Outage()
		late := follow(t.Context(), nodes.Client(t))
		require.Equal(t, nobody, early.next(t, ttl+time.Second))
		time.Sleep(3 * ttl)
		require.Empty(t, late, "it knows nothing yet")
		end()
		second := a.state(t, "a")
		assert.Greater(t, second.Term, first.Term)
		assert.Equal(t, second, early.next(t, 2*ttl))
		assert.Equal(t, second, late.nextLeader(t, 2*ttl))
	})
}

func TestAFailoverThatTheLeaderSurvivesIsNoChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 1)
		a := campaign(t, nodes, "a")
		time.Sleep(500 * time.Millisecond) // so that a look comes before the reclaim
		f, leader := follow(t.Context(), nodes.Client(t)), a.state(t, "a")
		require.Equal(t, leader, f.next(t, atOnce))
		time.Sleep(600 * time.Millisecond)
		nodes.Failover(0)
		time.Sleep(3 * ttl)
		assert.Empty(t, f)
		assert.Equal(t, leader, follow(t.Context(), nodes.Client(t)).next(t, atOnce), "the term is back on record")
	})
}

func TestAHolderThatProclaimsNothingIsFoundByThePoll(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a := campaign(t, nodes, "a")
		a.resign()
		require.ErrorIs(t, <-a.result, context.Canceled)
		lock, err := nodes.Client(t).Lock(t.Context(), name, redlock.WithLabel("plain"))
		require.NoError(t, err)
		f := follow(t.Context(), nodes.Client(t))
		require.Equal(t, election.State{Label: "plain"}, f.next(t, byPoll), "a's term is not its term")

		_, err = lock.Fence(t.Context())
		require.NoError(t, err)
		time.Sleep(3 * byPoll)
		require.Empty(t, f, "a token is no term")
		require.NoError(t, lock.Unlock(t.Context()))
		assert.Equal(t, nobody, f.next(t, byPoll))
	})
}

func TestAReaderIsNoLeader(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		_, err := c.Lock(t.Context(), name, redlock.WithShared())
		require.NoError(t, err)
		assert.Equal(t, nobody, follow(t.Context(), c).next(t, atOnce))
	})
}

func TestEveryWatchSeesEveryTermOfManyInOrder(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		ctx, stop := context.WithCancel(t.Context())
		followers := make([]follower, 100)
		for i := range followers {
			followers[i] = follow(ctx, c)
		}
		reigns := make(chan election.State, 30)
		for i := range cap(reigns) {
			label := strconv.Itoa(i)
			go func() {
				assert.NoError(t, election.Run(ctx, c, name, func(_ context.Context, term int64) error {
					reigns <- election.State{Label: label, Term: term}
					time.Sleep(atOnce)
					return nil
				}, redlock.WithLabel(label)))
			}()
		}
		time.Sleep(time.Second)
		stop()
		require.Len(t, reigns, cap(reigns))
		for len(reigns) > 0 {
			want := <-reigns
			for _, f := range followers {
				require.Equal(t, want, f.nextLeader(t, atOnce))
			}
		}
	})
}

func TestASlowWatchGetsTheLatestStateAndHoldsUpNoOther(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		quick := follow(t.Context(), c)
		var latest election.State
		for state := range election.Watch(t.Context(), c, name) {
			if latest != nobody {
				assert.Equal(t, latest, state)
				break
			}
			for _, label := range []string{"a", "b"} {
				leader := campaign(t, nodes, label)
				latest = leader.state(t, label)
				require.Equal(t, latest, quick.nextLeader(t, atOnce))
				if label == "a" {
					leader.resign()
				}
			}
		}
	})
}

func TestAWatchThatHasEndedAsksNothingMore(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var exchanges atomic.Int32
		c := nodes.Client(t, redlock.WithHooks(redlock.Hooks{Exchange: func(string, time.Duration, error) { exchanges.Add(1) }}))
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		watch := election.Watch(ctx, c, name)
		for range watch {
			break
		}
		assert.Equal(t, []election.State{nobody}, slices.Collect(watch), "it can be used again")
		assert.Empty(t, slices.Collect(watch))
		time.Sleep(atOnce)
		require.Positive(t, exchanges.Swap(0))
		time.Sleep(time.Minute)
		assert.Zero(t, exchanges.Load())
	})
}

func TestAWatchOfABadNameEndsAndLogsWhy(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		var log strings.Builder
		c := nodes.Client(t, redlock.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
		assert.Empty(t, slices.Collect(election.Watch(t.Context(), c, "")))
		require.NoError(t, c.Close())
		assert.Contains(t, log.String(), "name is empty")
	})
}

func TestAWatchEndsWithItsClient(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		time.AfterFunc(time.Second, func() { assert.NoError(t, c.Close()) })
		assert.Equal(t, []election.State{nobody}, slices.Collect(election.Watch(t.Context(), c, name)))
		assert.Empty(t, slices.Collect(election.Watch(t.Context(), c, name)))
	})
}
