package integration_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The side keys of name. They are spelled out, as clients of all versions must agree on them.
const (
	lineKey = name + "{" + name + "}:line~redlock"
	markKey = name + "{" + name + "}:fence~redlock"
)

// placesOn returns a node's line, first place first.
func placesOn(t *testing.T, n *rig.Node) []string {
	t.Helper()
	places, err := n.Admin.Do(t.Context(), "zrangebyscore", lineKey, 0, "+inf").StringSlice()
	require.NoError(t, err)
	return places
}

// awaitPlaces waits until the line has this many places on each node.
func awaitPlaces(t *testing.T, nodes rig.Set, places int) {
	t.Helper()
	for _, n := range nodes {
		rig.Eventually(t, "the line to have its length", func() bool { return len(placesOn(t, n)) == places })
	}
}

// awaitGoroutines waits until at least n goroutines of c are waiting for name.
func awaitGoroutines(t *testing.T, c *redlock.Client, n int) {
	t.Helper()
	rig.Eventually(t, "goroutines to queue", func() bool {
		_, err := c.Lock(within(t, ms), name, redlock.WithMaxWaiters(n))
		return errors.Is(err, redlock.ErrTooManyWaiters)
	})
}

// holdEverywhere takes the lock, and returns once each node has it and no line.
func holdEverywhere(t *testing.T, c *redlock.Client, nodes rig.Set, ttl redlock.LockOption) *redlock.Lock {
	t.Helper()
	lock := mustLock(t, rig.Warm(t, c), ttl)
	nodes.AwaitHeld(name)
	awaitPlaces(t, nodes, 0)
	return lock
}

// turns runs waiters that each take the lock once, and records their order.
type turns struct {
	t       *testing.T
	order   chan string
	results []<-chan error
}

func newTurns(t *testing.T) *turns { return &turns{t: t, order: make(chan string, 100)} }

// ask starts a waiter, with a long TTL unless opts has another.
func (w *turns) ask(who string, c *redlock.Client, opts ...redlock.LockOption) {
	opts = append([]redlock.LockOption{longTTL}, opts...)
	w.results = append(w.results, rig.Go(func() error {
		return c.Do(w.t.Context(), name, func(context.Context) error { w.order <- who; return nil }, opts...)
	}))
}

// await returns the order of the turns once all waiters have had theirs.
func (w *turns) await() (order []string) {
	w.t.Helper()
	for _, result := range w.results {
		require.NoError(w.t, rig.Receive(w.t, "a waiter's turn", result))
		order = append(order, <-w.order)
	}
	return order
}

// after releases a lock, and returns the time until all waiters have had their turn.
func (w *turns) after(lock *redlock.Lock) time.Duration {
	w.t.Helper()
	return rig.Timed(func() {
		require.NoError(w.t, lock.Unlock(w.t.Context()))
		w.await()
	})
}

// startQuitter starts a waiter. The function that it returns makes it give up.
func startQuitter(t *testing.T, c *redlock.Client) (quit func()) {
	ctx, cancel := context.WithCancel(t.Context())
	result := rig.Go(func() error { _, err := c.Lock(ctx, name, longTTL); return err })
	return func() {
		t.Helper()
		cancel()
		require.ErrorIs(t, rig.Receive(t, "the wait to end", result), context.Canceled)
	}
}
