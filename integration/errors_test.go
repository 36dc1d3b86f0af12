package integration_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/redlock"
)

func TestErrorsTellContentionFromOutage(t *testing.T) {
	t.Parallel()
	t.Run("held", func(t *testing.T) {
		nodes := rig.Start(t, 3)
		mustLock(t, rig.Locker(t, nodes.Addrs()))
		err := refusal(t, rig.Locker(t, nodes.Addrs()))
		assert.ErrorIs(t, err, redlock.ErrTaken)
		assert.NotErrorIs(t, err, redlock.ErrNoQuorum)
	})

	// Both nodes must have failed before the outcome of three is certain.
	requireNamed := func(t *testing.T, err error, failed rig.Set, cause string) {
		require.ErrorIs(t, err, redlock.ErrNoQuorum)
		assert.NotErrorIs(t, err, redlock.ErrTaken)
		answers := outcomes(t, err)
		require.Len(t, answers, 3)
		for i, n := range failed {
			assert.ErrorContains(t, err, n.Addr())
			assert.Contains(t, answers[i].Node, n.Addr())
			assert.Equal(t, quorum.Unknown, answers[i].Vote)
			assert.ErrorContains(t, answers[i].Err, cause)
		}
		assert.ErrorContains(t, err, cause)
	}
	t.Run("a majority down", func(t *testing.T) {
		nodes := rig.Start(t, 3)
		nodes[:2].Kill()
		// By default go-redis redials for about as long as the node time-out.
		c := rig.Locker(t, nodes.Addrs(), redlock.WithNodeTimeout(5*time.Second))
		requireNamed(t, refusal(t, c), nodes[:2], "refused")
	})
	t.Run("a wrong password", func(t *testing.T) {
		nodes := append(rig.Start(t, 2, "--requirepass", "other"), rig.Start(t, 1, "--requirepass", password)...)
		c := rig.New(t, rig.Clients(t, nodes.Addrs(), redis.Options{Password: password}))
		requireNamed(t, refusal(t, c), nodes[:2], "WRONGPASS")
	})
	t.Run("out of memory", func(t *testing.T) {
		nodes := rig.Start(t, 3)
		nodes[:2].Do("config", "set", "maxmemory", 1)
		requireNamed(t, refusal(t, rig.Locker(t, nodes.Addrs())), nodes[:2], "OOM")
	})
}

func TestDeadlineWhileHeldMatchesErrTakenAndDeadlineExceeded(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	mustLock(t, rig.Locker(t, nodes.Addrs()))
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs()))
	links.Delay(0, 20*ms) // so that some deadlines fall in the middle of a round

	for wait := 300 * ms; wait < 400*ms; wait += 17 * ms {
		_, err := c.Lock(within(t, wait), name)
		assert.ErrorIs(t, err, redlock.ErrNotAcquired)
		assert.ErrorIs(t, err, redlock.ErrTaken)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
	}
}

func TestBadArgumentsAreNamedAndNothingIsSent(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := rig.Warm(t, rig.Locker(t, nodes.Addrs()))
	nodes.Do("config", "resetstat")
	for _, bad := range []struct {
		name  string
		ttl   time.Duration
		blame string
	}{
		{name, -time.Second, "TTL"},
		{name, 0, "TTL"},
		{name, 30, "TTL"},
		{name, 2 * ms, "TTL"},
		{"", time.Second, "name"},
		{strings.Repeat("x", 1025), time.Second, "1024"},
	} {
		ctx, ttl := within(t, time.Second), redlock.WithTTL(bad.ttl)
		_, lockErr := c.Lock(ctx, bad.name, ttl)
		_, tryErr := c.TryLock(ctx, bad.name, ttl)
		doErr := c.Do(ctx, bad.name, func(context.Context) error { return errWork }, ttl)
		for _, err := range []error{lockErr, tryErr, doErr} {
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorContains(t, err, bad.blame)
		}
		assert.NoError(t, ctx.Err(), "the errors were to come at once")
	}

	require.NoError(t, c.Close())
	assert.Zero(t, nodes[0].Calls("set", "eval", "evalsha"))
}
