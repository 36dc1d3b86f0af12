package memnode_test

import (
	"context"
	"io"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func inBubble(t *testing.T, test func(*testing.T, *memnode.Node, *redis.Client)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		n := memnode.New()
		defer n.Close()
		test(t, n, n.Client())
	})
}

func info(t *testing.T, c *redis.Client, sections ...string) map[string]string {
	t.Helper()
	text, err := c.Info(t.Context(), sections...).Result()
	require.NoError(t, err)
	fields := map[string]string{}
	for line := range strings.SplitSeq(text, "\r\n") {
		if name, value, ok := strings.Cut(line, ":"); ok {
			fields[name] = value
		}
	}
	return fields
}

func TestKeysAndTimeFollowTheClock(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
		require.NoError(t, c.Set(t.Context(), "k", "v", time.Second).Err())
		time.Sleep(999 * time.Millisecond)
		assert.Equal(t, time.Millisecond, c.PTTL(t.Context(), "k").Val())
		assert.WithinDuration(t, time.Now(), c.Time(t.Context()).Val(), 0)
		time.Sleep(time.Millisecond)
		assert.False(t, n.Miniredis().Exists("k"))
	})
}

func TestOwnClockGovernsExpiryTimeAndUptime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		n := memnode.NewOnClock(func() time.Time { return start.Add(2 * time.Since(start)) })
		defer n.Close()
		n.Restart()
		c := n.Client()
		require.NoError(t, c.Set(t.Context(), "k", "v", 3*time.Second).Err())
		time.Sleep(time.Second)
		assert.Equal(t, time.Second, c.PTTL(t.Context(), "k").Val())
		assert.WithinDuration(t, start.Add(2*time.Second), c.Time(t.Context()).Val(), 0)
		assert.Equal(t, "2", info(t, c)["uptime_in_seconds"])
		time.Sleep(time.Second / 2)
		assert.False(t, n.Miniredis().Exists("k"))
	})
}

func TestInfoDescribesAnOldMaster(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *memnode.Node, c *redis.Client) {
		all := info(t, c)
		assert.Regexp(t, `^[0-9a-f]{40}$`, all["run_id"])
		assert.Regexp(t, `^\d+\.\d+\.\d+$`, all["redis_version"])
		assert.Equal(t, "31536000", all["uptime_in_seconds"])
		assert.Equal(t, "master", all["role"])
		assert.Equal(t, map[string]string{"maxmemory": "0", "maxmemory_policy": "noeviction"}, info(t, c, "MEMORY"))
		assert.Empty(t, info(t, c, "nonsense"))
		assert.Contains(t, c.Eval(t.Context(), `return redis.call('info', 'server')`, nil).Val(), all["run_id"])
	})
}

func TestRestartStartsAfresh(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
		before := info(t, c)
		require.NoError(t, c.Set(t.Context(), "k", "v", 0).Err())
		n.Freeze()
		n.Restart()
		time.Sleep(3 * time.Second)

		after := info(t, c) // the broken connection in the pool must not fail this
		assert.NotEqual(t, before["run_id"], after["run_id"])
		assert.Equal(t, "3", after["uptime_in_seconds"])
		assert.ErrorIs(t, c.Get(t.Context(), "k").Err(), redis.Nil)
	})
}

func TestStoppedNodeRefusesAtOnceAndComesBackAtOnce(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
		start := time.Now()
		n.Stop()
		_, err := n.Dial()
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		for range 50 {
			require.ErrorIs(t, c.Ping(t.Context()).Err(), syscall.ECONNREFUSED)
		}
		n.Restart()
		require.NoError(t, c.Ping(t.Context()).Err())
		assert.Zero(t, time.Since(start))
	})
}

func TestRequestThatTimedOutInAFreezeRunsAtThaw(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
		require.NoError(t, c.Ping(t.Context()).Err())
		n.Freeze()
		start := time.Now()
		require.ErrorIs(t, c.Set(t.Context(), "k", "v", time.Second).Err(), os.ErrDeadlineExceeded)
		assert.Equal(t, c.Options().ReadTimeout, time.Since(start))
		assert.False(t, n.Miniredis().Exists("k"))

		n.Thaw()
		synctest.Wait()
		assert.Equal(t, time.Second, n.Miniredis().TTL("k"))
	})
}

func TestStopDropsWhatAFreezeHeldBack(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
		require.NoError(t, c.Ping(t.Context()).Err())
		n.Freeze()
		time.AfterFunc(time.Second, n.Stop)
		require.ErrorIs(t, c.Set(t.Context(), "k", "v", 0).Err(), io.EOF)
		assert.False(t, n.Miniredis().Exists("k"))
	})
}

func TestDeadlineReachesAReadThatIsWaiting(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, _ *redis.Client) {
		conn, err := n.Dial()
		require.NoError(t, err)
		start := time.Now()
		time.AfterFunc(time.Second, func() { assert.NoError(t, conn.SetDeadline(start.Add(3*time.Second))) })
		_, err = conn.Read(make([]byte, 1))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)
		assert.Equal(t, 3*time.Second, time.Since(start))
		_, err = conn.Write([]byte("*"))
		require.ErrorIs(t, err, os.ErrDeadlineExceeded)

		require.NoError(t, conn.Close())
		_, err = conn.Read(make([]byte, 1))
		assert.ErrorIs(t, err, net.ErrClosed)
	})
}

func TestLongPipelineAndIdleSubscriberBlockNobody(t *testing.T) {
	inBubble(t, func(t *testing.T, _ *memnode.Node, c *redis.Client) {
		const messages = 2000
		padding := strings.Repeat("x", 200)
		sub := c.Subscribe(t.Context(), "news")
		defer func() { assert.NoError(t, sub.Close()) }()
		_, err := sub.Receive(t.Context())
		require.NoError(t, err)

		_, err = c.Pipelined(t.Context(), func(p redis.Pipeliner) error {
			for i := range messages {
				p.Publish(t.Context(), "news", padding+strconv.Itoa(i))
			}
			return nil
		})
		require.NoError(t, err)
		for i := range messages {
			require.Equal(t, padding+strconv.Itoa(i), (<-sub.Channel()).Payload)
		}
	})
}

// With go-redis's default pool these callers would queue, on timers that the
// next bubble inherits.
func TestNothingCrossesFromOneBubbleToTheNext(t *testing.T) {
	for round := range 4 {
		inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
			n.Freeze()
			var callers sync.WaitGroup
			for range 10*runtime.GOMAXPROCS(0) + 20 {
				callers.Go(func() { assert.NoError(t, c.Ping(t.Context()).Err()) })
			}
			time.Sleep(time.Second)
			n.Thaw()
			callers.Wait()
		})
		if round%2 == 1 {
			runtime.GC() // go-redis's clean-ups run outside any bubble
		}
	}
}

func TestNodesHaveDistinctAddresses(t *testing.T) {
	a, b := memnode.New(), memnode.New()
	defer a.Close()
	defer b.Close()
	assert.NotEqual(t, a.Client().Options().Addr, b.Client().Options().Addr)
}

func TestPortOutlivesARestart(t *testing.T) {
	n, err := memnode.Listen()
	require.NoError(t, err)
	defer n.Close()
	c := redis.NewClient(&redis.Options{Addr: n.Addr(), MaxRetries: -1, ContextTimeoutEnabled: true})
	defer func() { assert.NoError(t, c.Close()) }()
	require.NoError(t, c.Set(t.Context(), "k", "v", 0).Err())
	assert.Equal(t, "v", n.Client().Get(t.Context(), "k").Val())

	n.Freeze()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	require.Error(t, c.Ping(ctx).Err())
	n.Thaw()
	require.NoError(t, c.Ping(t.Context()).Err())

	n.Stop()
	require.Error(t, c.Ping(t.Context()).Err())
	n.Restart()
	assert.ErrorIs(t, c.Get(t.Context(), "k").Err(), redis.Nil)
}

func TestCloseIsFinal(t *testing.T) {
	inBubble(t, func(t *testing.T, n *memnode.Node, c *redis.Client) {
		n.Close()
		n.Restart()
		_, err := n.Dial()
		require.ErrorIs(t, err, syscall.ECONNREFUSED)
		assert.ErrorIs(t, c.Ping(t.Context()).Err(), redis.ErrClosed)
	})
}
