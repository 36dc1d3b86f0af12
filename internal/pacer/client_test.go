package pacer

import (
	"log/slog"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
)

func TestAnIdleLimitLeavesNothingInTheClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := memnode.New()
		defer server.Close()
		config := node.Config{Timeout: time.Second, Log: slog.New(slog.DiscardHandler), Now: time.Now}
		rules := reign.Rules{Horizon: 10 * time.Second}
		endpoints, err := transport.Wrap([]redis.UniversalClient{server.Client()}, transport.Config{Timeout: config.Timeout, IOTimeout: config.IOTimeout(), Rules: rules})
		require.NoError(t, err)
		nodes := node.NewSet(endpoints, config)
		defer nodes.Close(time.Second)
		c := NewClient(lease.NewClient(lease.Config{Nodes: nodes, Rules: rules, Log: config.Log}), false)

		for name := range 5 { // each stops at another point of a stretch, with the next one claimed
			for range 100 + 7*name {
				_, err := c.Admit(t.Context(), strconv.Itoa(name), Limit{Interval: time.Millisecond, Burst: 20}, true)
				require.NoError(t, err)
			}
		}
		time.Sleep(3 * keepIdle)

		c.mu.Lock()
		defer c.mu.Unlock()
		assert.Empty(t, c.queues)
	})
}
