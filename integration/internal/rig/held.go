package rig

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/redlock"
)

// Held is locks that a test keeps while something else goes on.
type Held []*redlock.Lock

// Hold takes n locks whose names start with prefix, many at a time.
func Hold(t testing.TB, c *redlock.Client, n int, prefix string, opts ...redlock.LockOption) Held {
	t.Helper()
	held := make(Held, n)
	var group errgroup.Group
	group.SetLimit(128)
	for i := range held {
		group.Go(func() (err error) {
			held[i], err = c.TryLock(t.Context(), prefix+strconv.Itoa(i), opts...)
			return err
		})
	}
	require.NoError(t, group.Wait())
	return held
}

// HoldEveryPermit takes all n permits of a name, for an hour, so that no renewal is due.
func HoldEveryPermit(t testing.TB, c *redlock.Client, n int, name string) Held {
	t.Helper()
	held := make(Held, n)
	for i := range held {
		var err error
		held[i], err = c.Lock(t.Context(), name, redlock.WithPermits(n), redlock.WithTTL(time.Hour), redlock.WithMaxWait(Patience))
		require.NoError(t, err)
	}
	return held
}

// AssertKept fails the test if any of the locks has ended.
func (h Held) AssertKept(t testing.TB) {
	t.Helper()
	var lost int
	var cause error
	for _, lock := range h {
		if ctx := lock.Context(); ctx.Err() != nil {
			lost++
			cause = context.Cause(ctx)
		}
	}
	assert.Zero(t, lost, "locks lost, of %d; the last: %v", len(h), cause)
}

// Blame records each time that a client takes a node for down.
type Blame struct {
	mu    sync.Mutex
	count int
	first error
}

// Option returns the client option that reports to b.
func (b *Blame) Option() redlock.Option {
	return redlock.WithHooks(redlock.Hooks{Exchange: func(node string, _ time.Duration, err error) {
		if err == nil {
			return
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		b.count++
		if b.first == nil {
			b.first = fmt.Errorf("%s: %w", node, err)
		}
	}})
}

// AssertNone fails the test if a node was blamed.
func (b *Blame) AssertNone(t testing.TB) {
	t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	assert.Zero(t, b.count, "times that a healthy node was called down; the first: %v", b.first)
}
