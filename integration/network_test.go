package integration_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestLockReturnsWithItsContextWhileAMajorityIsFrozen(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	// With this time-out, only the context can end the wait so soon.
	patient := redlock.WithNodeTimeout(5 * time.Second)
	warm := rig.Warm(t, rig.Locker(t, nodes.Addrs(), patient))
	nodes[:2].Freeze()

	for _, c := range []*redlock.Client{warm, rig.Locker(t, nodes.Addrs(), patient)} {
		for _, want := range []error{context.DeadlineExceeded, context.Canceled} {
			start := time.Now()
			ctx, cancel := context.WithCancel(t.Context())
			if errors.Is(want, context.Canceled) {
				time.AfterFunc(100*ms, cancel)
			} else {
				ctx = within(t, 100*ms)
			}
			_, err := c.Lock(ctx, name)
			cancel()
			assert.WithinRange(t, time.Now(), start.Add(100*ms), start.Add(time.Second))
			assert.ErrorIs(t, err, want)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		}
	}
}

func TestTimeoutsDoNotFollowTheTTL(t *testing.T) {
	t.Parallel()
	t.Run("10 h with a majority frozen", func(t *testing.T) {
		t.Parallel()
		nodes := rig.Start(t, 3)
		clients := map[string]*redlock.Client{
			"New":  rig.Warm(t, rig.Locker(t, nodes.Addrs())),
			"Open": rig.Warm(t, rig.Open(t, nodes.Addrs())),
			"ContextTimeoutEnabled": rig.Warm(t, rig.New(t,
				rig.Clients(t, nodes.Addrs(), redis.Options{ContextTimeoutEnabled: true}))),
		}
		nodes[:2].Freeze()
		for kind, c := range clients {
			var err error
			took := rig.Timed(func() { err = refusal(t, c, redlock.WithTTL(10*time.Hour)) })
			assert.Less(t, took, 3*time.Second, kind)
			assert.ErrorIs(t, err, redlock.ErrNoQuorum, kind)
			assert.NotErrorIs(t, err, context.DeadlineExceeded, "%s: the caller set no deadline", kind)
			assert.NotErrorIs(t, err, context.Canceled, kind)
		}
	})
	t.Run("200 ms over 20 ms links", func(t *testing.T) {
		t.Parallel()
		links := rig.Start(t, 3).Links()
		links.Delay(10*ms, 10*ms)
		mustTryLock(t, rig.Locker(t, links.Addrs()), redlock.WithTTL(200*ms))
	})
}

func TestLostAcquireRepliesAreNeverErrTakenAndLeaveNoKey(t *testing.T) {
	t.Parallel()
	for how, fault := range map[string]rig.Fault{"connection closed": rig.LoseReply, "silence": rig.DropReplies} {
		t.Run(how, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			links := nodes.Links()
			c := rig.Warm(t, rig.Locker(t, links.Addrs()))
			nodes.Do("config", "resetstat")
			traps := links[:2].Trap(name, fault)

			// Asking again and giving up are both right.
			if lock, err := c.TryLock(t.Context(), name, longTTL); err == nil {
				require.NoError(t, lock.Unlock(t.Context()))
			} else {
				assert.ErrorIs(t, err, redlock.ErrNoQuorum)
				assert.NotErrorIs(t, err, redlock.ErrTaken)
			}

			for i, trap := range traps {
				trap.Await()
				require.Positive(t, nodes[i].Calls("set"), "the acquire was applied")
			}
			nodes.AwaitEmpty()
		})
	}
}

func TestLockCancelledWithItsSETOnTheWayLeavesNoKey(t *testing.T) {
	t.Parallel()
	// The longer delay is past the node time-out.
	for _, delay := range []time.Duration{100 * ms, 1500 * ms} {
		t.Run(delay.String(), func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			links := nodes.Links()
			c := rig.Warm(t, rig.Locker(t, links.Addrs()))
			nodes.Do("config", "resetstat")
			traps := links.Trap(name, rig.HoldRequest)
			ctx, cancel := context.WithCancel(t.Context())
			result := rig.Go(func() error { _, err := c.Lock(ctx, name, longTTL); return err })
			for _, trap := range traps {
				trap.Await()
			}

			cancel()
			require.ErrorIs(t, rig.Receive(t, "Lock to return", result), context.Canceled)
			time.Sleep(delay) // a release on another connection would overtake now

			for i, trap := range traps {
				trap.Release()
				rig.Eventually(t, "the SET to land", func() bool { return nodes[i].Calls("set") > 0 })
			}
			nodes.AwaitEmpty()
		})
	}
}

func TestUntilIsNotAfterTheKeysExpiryWhenALostAcquireIsAskedAgain(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs()))
	// The first request's key is then older than the second request by far more
	// than the drift.
	links.Delay(0, 200*ms)
	traps := links.Trap(name, rig.LoseReply)

	lock := mustLock(t, c, redlock.WithTTL(5*time.Second), redlock.WithoutRenewal())

	backing := 0
	for i, n := range nodes {
		traps[i].Await()
		if left := n.TTL(name); !lock.Until().After(time.Now().Add(left)) {
			backing++
		}
	}
	assert.GreaterOrEqual(t, backing, 2, "nodes whose key lasts as long as Until says")
}

func TestGoRedisNeverResendsAnAcquire(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	link := nodes.Links()[0]
	client := rig.Client(t, &redis.Options{Addr: link.Addr()})

	trap := link.Trap("plain", rig.LoseReply)
	require.NoError(t, client.SetNX(t.Context(), "plain", 1, time.Minute).Err())
	require.Equal(t, 2, link.Count(trap.Await()), "left to itself, this client does resend")
	nodes.Do("del", "plain")

	c := rig.Warm(t, rig.New(t, []redis.UniversalClient{client}))
	trap = link.Trap(name, rig.LoseReply)
	require.NoError(t, mustLock(t, c, longTTL).Unlock(t.Context()))
	nodes.AwaitEmpty()
	assert.Equal(t, 1, link.Count(trap.Await()))
}

func TestScriptFlushGoesUnnoticed(t *testing.T) {
	t.Parallel()
	const ttl = 1500 * ms
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs())
	requireLifecycle(t, c, nodes) // loads the scripts

	lock := mustLock(t, c, redlock.WithTTL(ttl))
	nodes.Do("script", "flush")
	requireKept(t, lock, ttl)
	nodes.Do("script", "flush")
	require.NoError(t, lock.Extend(t.Context()))
	nodes.Do("script", "flush")
	require.NoError(t, lock.Unlock(t.Context()))

	nodes.AwaitEmpty()
	for _, n := range nodes {
		assert.Zero(t, n.Stat("expired_keys"), "the key was left to expire")
	}
}

func TestClientMadeWhileAllNodesAreDownWaitsThroughTheOutage(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nodes.Kill()
	var results []<-chan error
	for _, c := range []*redlock.Client{rig.Locker(t, nodes.Addrs(), shortHorizon), rig.Open(t, nodes.Addrs(), shortHorizon)} {
		require.ErrorIs(t, refusal(t, c), redlock.ErrNoQuorum)
		results = append(results, rig.Go(func() error {
			return c.Do(t.Context(), name, func(context.Context) error { return nil })
		}))
	}
	time.Sleep(500 * ms)

	nodes.Restart()

	for _, result := range results {
		assert.NoError(t, rig.Receive(t, "Do to run", result))
	}
}
