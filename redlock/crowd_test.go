package redlock_test

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	crowdSize = 80
	firstLine = "name-0{name-0}:line~redlock"
	// aLook is the longest time between two looks, with the pause before the attempt that follows.
	aLook = 570 * time.Millisecond
	// ourValue is announced when it is released, so its waiters do not poll.
	ourValue = "rl1:x:0:"
)

// A crowd is one client that waits for so many names that its waiters idle.
type crowd struct {
	nodes  []*memnode.Node
	served atomic.Int32
	leave  []context.CancelFunc
}

func inCrowd(t *testing.T, holder string, test func(*testing.T, *crowd)) {
	synctest.Test(t, func(t *testing.T) {
		c := new(crowd)
		var conns []redis.UniversalClient
		for range 3 {
			n := memnode.New()
			defer n.Close()
			c.nodes, conns = append(c.nodes, n), append(conns, n.Client())
			for i := range crowdSize {
				require.NoError(t, n.Miniredis().Set(fmt.Sprint("name-", i), holder))
			}
		}
		client, err := redlock.New(conns)
		require.NoError(t, err)
		var waiting sync.WaitGroup
		defer waiting.Wait()
		defer func() { require.NoError(t, client.Close()) }()
		for i := range crowdSize {
			ctx, cancel := context.WithCancel(t.Context())
			c.leave = append(c.leave, cancel)
			waiting.Go(func() {
				if _, err := client.Lock(ctx, fmt.Sprint("name-", i)); err == nil {
					c.served.Add(1)
				}
			})
		}
		time.Sleep(3 * aLook)
		test(t, c)
	})
}

func (c *crowd) commandsIn(window time.Duration) int {
	before := c.nodes[0].Miniredis().CommandCount()
	time.Sleep(window)
	return c.nodes[0].Miniredis().CommandCount() - before
}

func TestIdleWaitersKeepTheirPlacesWithoutAttempts(t *testing.T) {
	inCrowd(t, ourValue, func(t *testing.T, c *crowd) {
		store := c.nodes[0].Miniredis()
		c.nodes[2].Stop()
		time.Sleep(2 * aLook)

		// Attempts would take 8 commands for each name, twice a second.
		assert.Less(t, c.commandsIn(3*time.Second), 3*crowdSize*6)

		line, err := store.SortedSet(firstLine)
		require.NoError(t, err)
		require.Len(t, line, 2)
		for member, score := range line {
			if member[0] == '~' {
				assert.Greater(t, -int64(score), time.Now().UnixMilli(), "the place has lapsed")
			}
		}
		assert.Zero(t, c.served.Load())
	})
}

func TestAnIdleWaiterNoticesAChangeThatNobodyAnnounced(t *testing.T) {
	for holder, within := range map[string]time.Duration{ourValue: aLook, "foreign": 175 * time.Millisecond} {
		inCrowd(t, holder, func(t *testing.T, c *crowd) {
			for i := range 5 {
				for _, n := range c.nodes[1:] {
					n.Miniredis().Del(fmt.Sprint("name-", i))
				}
				time.Sleep(within)
				require.EqualValues(t, i+1, c.served.Load(), "behind %s", holder)
			}
		})
	}
}

func TestAnIdleWaiterGetsItsTicketBackWhereTheLineIsLost(t *testing.T) {
	inCrowd(t, ourValue, func(t *testing.T, c *crowd) {
		store := c.nodes[1].Miniredis()
		members, err := store.ZMembers(firstLine)
		require.NoError(t, err)
		place := members[1]
		ticket, err := store.ZScore(firstLine, place)
		require.NoError(t, err)

		store.Del(firstLine)
		time.Sleep(aLook)

		restored, err := store.ZScore(firstLine, place)
		require.NoError(t, err)
		assert.Equal(t, int64(ticket), int64(restored))
	})
}

func TestAWaiterAsksForItselfAgainOnceTheCrowdHasGone(t *testing.T) {
	inCrowd(t, ourValue, func(t *testing.T, c *crowd) {
		for _, leave := range c.leave[1:] {
			leave()
		}
		time.Sleep(2 * aLook)

		assert.GreaterOrEqual(t, c.commandsIn(3*time.Second), 5*7, "five attempts")
		assert.True(t, c.nodes[0].Miniredis().Exists(firstLine))
	})
}
