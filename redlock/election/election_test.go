package election_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

const (
	name = "scheduler"
	ttl  = 3 * time.Second
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func bubble(t *testing.T, test func(*testing.T, *redlocktest.Nodes)) {
	synctest.Test(t, func(t *testing.T) { test(t, redlocktest.New(t, 3)) })
}

type reign struct {
	ctx  context.Context
	term int64
}

// candidate leads until its context ends.
type candidate struct {
	client *redlock.Client
	reigns chan reign
	result chan error
	resign context.CancelFunc
}

func campaign(t *testing.T, nodes *redlocktest.Nodes, label string, defaults ...redlock.LockOption) candidate {
	ctx, cancel := context.WithCancel(t.Context())
	c := candidate{nodes.Client(t, redlock.WithDefaults(defaults...)), make(chan reign, 8), make(chan error, 1), cancel}
	go func() {
		c.result <- election.Run(ctx, c.client, name, func(ctx context.Context, term int64) error {
			c.reigns <- reign{ctx, term}
			<-ctx.Done()
			return ctx.Err()
		}, redlock.WithLabel(label), redlock.WithTTL(ttl))
	}()
	time.Sleep(10 * time.Millisecond)
	return c
}

func (c candidate) elected(t *testing.T, within time.Duration) reign {
	t.Helper()
	select {
	case r := <-c.reigns:
		return r
	case <-time.After(within):
		require.FailNow(t, "not elected", "within %v", within)
		return reign{}
	}
}

func TestASuccessorStartsAtOnceAfterAResignation(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := campaign(t, nodes, "a"), campaign(t, nodes, "b")
		first := a.elected(t, time.Millisecond)
		time.Sleep(3 * ttl)
		require.NoError(t, first.ctx.Err())
		require.Empty(t, b.reigns)

		a.resign()
		assert.Greater(t, b.elected(t, time.Millisecond).term, first.term)
		assert.Equal(t, context.Canceled, <-a.result)
	})
}

func TestASuccessorStartsWithinATTLOfACrash(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a, b := campaign(t, nodes, "a"), campaign(t, nodes, "b")
		first := a.elected(t, time.Millisecond)
		require.NoError(t, a.client.Close())
		assert.ErrorIs(t, <-a.result, redlock.ErrClosed)
		assert.Greater(t, b.elected(t, ttl+100*time.Millisecond).term, first.term)
	})
}

func TestALeaderCampaignsAgainAfterALoss(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		a := campaign(t, nodes, "a")
		first := a.elected(t, time.Millisecond)
		nodes.Stop(0)
		nodes.Stop(1)
		time.Sleep(ttl)
		require.ErrorIs(t, context.Cause(first.ctx), redlock.ErrLost)
		require.Empty(t, a.reigns)

		nodes.Restart(0)
		nodes.Restart(1)
		assert.Greater(t, a.elected(t, 11*time.Second).term, first.term, "after the grace")
	})
}

func TestToReturnIsToResignEvenWithAnotherLocksLoss(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c := nodes.Client(t)
		for _, result := range []error{nil, fmt.Errorf("another lock: %w", redlock.ErrLost)} {
			calls := 0
			err := election.Run(t.Context(), c, name, func(context.Context, int64) error {
				calls++
				require.Equal(t, 1, calls)
				return result
			})
			assert.Equal(t, result, err)
			assert.Equal(t, 1, calls)
			_, err = election.Leader(t.Context(), c, name)
			assert.ErrorIs(t, err, election.ErrNoLeader)
		}
	})
}

func TestOneLeadsAndTheOtherCampaignsOnWhateverTheDefaults(t *testing.T) {
	for label, preset := range map[string]redlock.LockOption{
		"shared": redlock.WithShared(), "permits": redlock.WithPermits(2), "maximum wait": redlock.WithMaxWait(time.Second),
	} {
		t.Run(label, func(t *testing.T) {
			bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
				a, b := campaign(t, nodes, "a", preset), campaign(t, nodes, "b", preset)
				a.elected(t, time.Millisecond)
				time.Sleep(ttl)
				require.Empty(t, b.reigns)
				require.Empty(t, b.result)

				a.resign()
				b.elected(t, time.Millisecond)
			})
		})
	}
}

func TestTheCallsOwnMaximumWaitEndsACampaign(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		campaign(t, nodes, "a")
		began := time.Now()
		err := election.Run(t.Context(), nodes.Client(t), name, func(context.Context, int64) error { return nil },
			redlock.WithMaxWait(time.Second))
		assert.ErrorIs(t, err, redlock.ErrTaken)
		assert.Equal(t, time.Second, time.Since(began))
	})
}

func TestACandidateCanWithdraw(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		campaign(t, nodes, "a")
		b := campaign(t, nodes, "b")
		b.resign()
		err := <-b.result
		assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		assert.ErrorIs(t, err, context.Canceled)
		assert.Empty(t, b.reigns)
	})
}

func TestLeaderTellsAnOutageFromAVacancy(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		observer := nodes.Client(t)
		_, err := election.Leader(t.Context(), observer, name)
		require.ErrorIs(t, err, election.ErrNoLeader)

		campaign(t, nodes, "a")
		campaign(t, nodes, "b")
		nodes.Stop(0)
		leader, err := election.Leader(t.Context(), observer, name)
		require.NoError(t, err)
		assert.Equal(t, "a", leader)

		nodes.Stop(1)
		_, err = election.Leader(t.Context(), observer, name)
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
		assert.NotErrorIs(t, err, election.ErrNoLeader)
	})
}

func TestBadArgumentsAreRefused(t *testing.T) {
	bubble(t, func(t *testing.T, nodes *redlocktest.Nodes) {
		c, ctx := nodes.Client(t), t.Context()
		lead := func(context.Context, int64) error { return nil }
		for cause, err := range map[string]error{
			"name is empty":   election.Run(ctx, c, "", lead),
			"function is nil": election.Run(ctx, c, name, nil),
			"be shared":       election.Run(ctx, c, name, lead, redlock.WithShared()),
			"have permits":    election.Run(ctx, c, name, lead, redlock.WithPermits(2)),
		} {
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
			assert.ErrorContains(t, err, cause)
		}
	})
}
