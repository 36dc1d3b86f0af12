package redlock_test

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// hookLog records the calls of a client's hooks.
type hookLog struct {
	mu       sync.Mutex
	outcomes map[string][]error // by hook, or by node
	names    []string           // of the latest call
}

func (h *hookLog) note(hook string, names []string, err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.outcomes[hook] = append(h.outcomes[hook], err)
	if names != nil {
		h.names = names
	}
}

func (h *hookLog) of(hook string) []error {
	synctest.Wait()
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.outcomes[hook]
}

// expect checks every call of a hook so far.
func (h *hookLog) expect(t *testing.T, hook string, want ...error) {
	t.Helper()
	got := h.of(hook)
	require.Len(t, got, len(want), hook)
	for i := range want {
		assert.ErrorIs(t, got[i], want[i], hook)
	}
}

func hooked(t *testing.T, test func(*testing.T, *redlocktest.Nodes, *redlock.Client, *hookLog)) {
	synctest.Test(t, func(t *testing.T) {
		h, nodes := &hookLog{outcomes: make(map[string][]error)}, redlocktest.New(t, 3)
		test(t, nodes, nodes.Client(t, redlock.WithHooks(redlock.Hooks{
			Wait: func(_ context.Context, names []string) func(error) {
				h.note("wait", names, nil)
				return func(err error) { h.note("waited", nil, err) }
			},
			Hold: func(ctx context.Context, names []string) (context.Context, func(error)) {
				h.note("hold", names, nil)
				return ctx, func(err error) { h.note("held", nil, err) }
			},
			Renewal:  func(names []string, err error) { h.note("renewal", names, err) },
			Exchange: func(node string, _ time.Duration, err error) { h.note(node, nil, err) },
		})), h)
	})
}

func TestHooksSeeAHoldEndOnceAtUnlock(t *testing.T) {
	hooked(t, func(t *testing.T, _ *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
		lock, err := c.LockAll(t.Context(), []string{"b", "a", "b"})
		require.NoError(t, err)
		h.expect(t, "waited", nil)
		h.expect(t, "hold", nil)
		h.expect(t, "held")
		assert.Equal(t, []string{"a", "b"}, h.names)
		require.NoError(t, lock.Unlock(t.Context()))
		require.NoError(t, lock.Unlock(t.Context()))
		require.NoError(t, c.Close())
		h.expect(t, "held", nil)
	})
}

func TestHooksSeeOneWaitHoweverManyAttemptsFail(t *testing.T) {
	hooked(t, func(t *testing.T, nodes *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
		hold(t, nodes.Client(t), "x")
		_, err := c.Lock(t.Context(), "x", redlock.WithMaxWait(time.Minute))
		require.Error(t, err)
		h.expect(t, "wait", nil)
		h.expect(t, "waited", redlock.ErrTaken)
		h.expect(t, "hold")
	})
}

func TestHooksSeeALossOnceWithoutAnUnlock(t *testing.T) {
	for _, cause := range []error{redlock.ErrLost, redlock.ErrForced, redlock.ErrMaxHold, redlock.ErrClosed} {
		hooked(t, func(t *testing.T, nodes *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
			lock := hold(t, c, "x", redlock.WithMaxHold(time.Minute))
			switch {
			case errors.Is(cause, redlock.ErrLost):
				defer nodes.Outage()()
			case errors.Is(cause, redlock.ErrForced):
				require.NoError(t, redlocktest.Lose(lock.Context(), c, "x"))
			case errors.Is(cause, redlock.ErrClosed):
				require.NoError(t, c.Close())
			}
			<-lock.Context().Done()
			h.expect(t, "held", cause)
			require.ErrorIs(t, lock.Unlock(t.Context()), redlock.ErrLost)
			h.expect(t, "held", cause)
		})
	}
}

func TestHooksSeeALossThatOnlyUnlockFinds(t *testing.T) {
	hooked(t, func(t *testing.T, nodes *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
		lock := hold(t, c, "x")
		operator := nodes.Client(t)
		status, err := operator.Inspect(t.Context(), "x")
		require.NoError(t, err)
		require.NoError(t, operator.ForceRelease(t.Context(), status.Holds[0]))
		require.ErrorIs(t, lock.Unlock(t.Context()), redlock.ErrLost)
		h.expect(t, "held", redlock.ErrLost)
	})
}

func TestHooksSeeAHandOverAsTwoHolds(t *testing.T) {
	hooked(t, func(t *testing.T, _ *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
		lock := hold(t, c, "x")
		handle, err := lock.Detach()
		require.NoError(t, err)
		h.expect(t, "held", nil)
		require.NoError(t, lock.Unlock(t.Context()))
		_, err = c.Resume(t.Context(), handle)
		require.NoError(t, err)
		h.expect(t, "waited", nil, nil)
		h.expect(t, "hold", nil, nil)
		h.expect(t, "held", nil)
	})
}

func TestHooksDoNotSeeAReentry(t *testing.T) {
	hooked(t, func(t *testing.T, _ *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
		outer := hold(t, c, "x")
		require.NoError(t, c.Do(outer.Context(), "x", func(context.Context) error { return nil }, redlock.WithReentry()))
		h.expect(t, "wait", nil)
		h.expect(t, "hold", nil)
		h.expect(t, "held")
		require.NoError(t, outer.Unlock(t.Context()))
		h.expect(t, "held", nil)
	})
}

func TestHooksSeeEachRenewalAndEachNode(t *testing.T) {
	hooked(t, func(t *testing.T, nodes *redlocktest.Nodes, c *redlock.Client, h *hookLog) {
		health := c.Health(t.Context())
		lock := hold(t, c, "x", redlock.WithTTL(3*time.Second))
		time.Sleep(2500 * time.Millisecond)
		h.expect(t, "renewal", nil, nil)
		nodes.Stop(0)
		nodes.Stop(1)
		require.Error(t, lock.Extend(t.Context()))
		h.expect(t, "renewal", nil, nil, redlock.ErrNoQuorum)
		for i, node := range health.Nodes {
			calls := h.of(node.Node)
			require.NotEmpty(t, calls)
			assert.NoError(t, calls[0])
			assert.Equal(t, i < 2, calls[len(calls)-1] != nil, "node %d is down", i)
		}
	})
}

func TestTheHoldHookAddsValuesButCannotEndTheWork(t *testing.T) {
	type key string
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(redlock.WithHooks(redlock.Hooks{
			Wait: func(ctx context.Context, _ []string) func(error) {
				assert.Equal(t, 1, ctx.Value(key("caller")))
				return nil
			},
			Hold: func(ctx context.Context, _ []string) (context.Context, func(error)) {
				ctx, cancel := context.WithCancel(context.WithValue(ctx, key("hook"), 2))
				cancel()
				return ctx, nil
			},
		}))
		require.NoError(t, c.Do(context.WithValue(t.Context(), key("caller"), 1), "x", func(work context.Context) error {
			lock, ok := redlock.FromContext(work, "x")
			require.True(t, ok)
			inner, err := c.Lock(work, "x", redlock.WithReentry())
			require.NoError(t, err)
			for _, ctx := range []context.Context{work, lock.Context(), inner.Context()} {
				assert.Equal(t, 1, ctx.Value(key("caller")))
				assert.Equal(t, 2, ctx.Value(key("hook")))
				assert.NoError(t, ctx.Err())
			}
			return inner.Unlock(work)
		}))
	})
}
