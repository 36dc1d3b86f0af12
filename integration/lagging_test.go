package integration_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// lag is a holder and a waiter on three nodes. A test makes the last node lag for one of them.
type lag struct {
	t                  *testing.T
	nodes              rig.Set
	ofHolder, ofWaiter *rig.Proxy // their links to the last node
	held, won          *redlock.Lock
	waited             <-chan error
}

func startLag(t *testing.T) *lag {
	nodes := rig.Start(t, 3)
	holderLinks, waiterLinks := nodes.Links(), nodes.Links()
	patient := redlock.WithNodeTimeout(rig.Patience) // so that the node lags, and is never down
	l := &lag{t: t, nodes: nodes, ofHolder: holderLinks[2], ofWaiter: waiterLinks[2]}
	l.held = holdEverywhere(t, rig.Locker(t, holderLinks.Addrs(), patient), nodes, longTTL)
	waiter := rig.Warm(t, rig.Locker(t, waiterLinks.Addrs(), patient))
	l.waited = rig.Go(func() (err error) {
		l.won, err = waiter.Lock(t.Context(), name, longTTL)
		return err
	})
	awaitPlaces(t, nodes, 1)
	return l
}

// passOn releases the holder's lock, and returns the waiter's.
func (l *lag) passOn() *redlock.Lock {
	l.t.Helper()
	require.NoError(l.t, l.held.Unlock(l.t.Context()))
	require.NoError(l.t, rig.Receive(l.t, "the waiter to win", l.waited))
	return l.won
}

// assertLineWasLeft fails if the last node's line only emptied because its time ran out.
func (l *lag) assertLineWasLeft() {
	l.t.Helper()
	awaitPlaces(l.t, l.nodes, 0)
	assert.Zero(l.t, l.nodes[2].Stat("expired_keys"), "the place was left to expire")
}

func TestAWinnerLeavesTheLineOfANodeThatHearsOfItsTurnLate(t *testing.T) {
	t.Parallel()
	l := startLag(t)
	l.ofHolder.Cut()
	lock := l.passOn()
	l.ofHolder.Heal()

	l.nodes.AwaitHeld(name)
	l.assertLineWasLeft()
	require.NoError(t, lock.Unlock(t.Context()))
	l.nodes.AwaitEmpty()
}

func TestAWinnerLeavesTheLineOfANodeThatStillHasTheLastHolder(t *testing.T) {
	t.Parallel()
	l := startLag(t)
	l.ofHolder.Cut()
	require.NoError(t, l.passOn().Unlock(t.Context()))

	l.assertLineWasLeft()
	l.ofHolder.Heal()
	l.nodes.AwaitEmpty()
}

func TestAWinnerLeavesTheLineOfANodeThatItsWinningAttemptNeverReached(t *testing.T) {
	t.Parallel()
	l := startLag(t)
	// The winning attempt queues behind this one, and Unlock drops it unsent.
	earlier := l.ofWaiter.Trap("eval", rig.HoldRequest)
	earlier.Await()
	require.NoError(t, l.passOn().Unlock(t.Context()))
	earlier.Release()

	l.nodes.AwaitEmpty()
	l.assertLineWasLeft()
}
