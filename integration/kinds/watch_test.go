package kinds

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
)

// watch returns the states of a watch that ends with the test.
func watch(t *testing.T, c *redlock.Client) <-chan election.State {
	states := make(chan election.State, 100)
	go func() {
		for state := range election.Watch(t.Context(), c, name) {
			states <- state
		}
	}()
	return states
}

func awaitState(t *testing.T, states <-chan election.State, want election.State) {
	t.Helper()
	for rig.Receive(t, fmt.Sprint("the state ", want), states) != want {
		continue
	}
}

// followTerms has c lead n times. It resigns once the follower has seen it, and campaigns again
// once that has seen the vacancy. So by polling alone, each term would take two seconds.
func followTerms(t *testing.T, c *redlock.Client, states <-chan election.State, n int) {
	t.Helper()
	ctx := patient(t)
	var delays []time.Duration
	for i := range n {
		label := strconv.Itoa(i)
		require.NoError(t, election.Run(ctx, c, name, func(_ context.Context, term int64) error {
			delays = append(delays, rig.Timed(func() { awaitState(t, states, election.State{Label: label, Term: term}) }))
			return nil
		}, redlock.WithLabel(label)))
		delays = append(delays, rig.Timed(func() { awaitState(t, states, election.State{}) }))
	}
	slices.Sort(delays)
	t.Logf("%d changes were seen after a median of %v, and at most %v", len(delays), delays[n], delays[2*n-1])
}

func TestAFollowerIsToldOfEachChange(t *testing.T) {
	t.Parallel()
	for _, roundTrip := range []time.Duration{ms, 5 * ms} {
		t.Run(roundTrip.String(), func(t *testing.T) {
			t.Parallel()
			cs := rig.Start(t, 3).Distant(2, roundTrip, longTTL)
			followTerms(t, cs[0], watch(t, cs[1]), 10)
		})
	}
}

func TestASilentNodeDoesNotHoldUpAFollower(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	leader, follower := client(t, nodes.Addrs()), rig.Warm(t, rig.Open(t, nodes.Addrs(), redlock.WithNodeTimeout(time.Minute)))
	nodes[2].Freeze()
	// With this remnant, the first look needs the silent node's answer.
	nodes[0].Do("set", name, "rl1:x:remnant:gone")
	states := watch(t, follower)
	rig.Eventually(t, "the first look", func() bool { return nodes[0].Calls("mget") > 0 && nodes[0].Subscribers() > 0 })
	nodes[0].Do("del", name)
	followTerms(t, leader, states, 10)
}

func TestAHalfReleasedTermNeedsNoSilentNode(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	follower := rig.Warm(t, rig.Open(t, nodes.Addrs(), redlock.WithNodeTimeout(time.Minute)))
	nodes[2].Freeze()
	nodes[0].Do("mset", name, "rl1:x:id:resigned", "the-lock{the-lock}:leader~redlock", "7:1:rl1:x:id:resigned")
	assert.Zero(t, rig.Receive(t, "the first state", watch(t, follower)))
}

func TestAFollowerSeesADeathAndGoesOnThroughAnOutage(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	cs, states := clients(t, nodes, 2), watch(t, client(t, links.Addrs()))
	err := election.Run(t.Context(), cs[0], name, func(_ context.Context, term int64) error {
		leader := election.State{Label: "dies", Term: term}
		awaitState(t, states, leader)
		links.Refuse()
		links.Reset()
		awaitState(t, states, election.State{})
		links.Heal()
		awaitState(t, states, leader)
		return cs[0].Close()
	}, redlock.WithLabel("dies"), redlock.WithTTL(2*time.Second))
	require.ErrorIs(t, err, redlock.ErrClosed)
	awaitState(t, states, election.State{})
	followTerms(t, cs[1], states, 10)
}

func TestAHundredIdleWatchesCostAFewCommandsASecond(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	cs := clients(t, nodes, 2)
	require.NoError(t, election.Run(t.Context(), cs[0], name, func(_ context.Context, term int64) error {
		for range 100 {
			awaitState(t, watch(t, cs[1]), election.State{Label: "a", Term: term})
		}
		time.Sleep(time.Second) // for the subscription, and the look that follows it
		commands := 0
		took := rig.Timed(func() {
			before := nodes[0].Stat("total_commands_processed") // includes those inside Lua
			time.Sleep(5 * time.Second)
			commands = nodes[0].Stat("total_commands_processed") - before
		})
		rate := float64(commands) / took.Seconds()
		t.Logf("%.1f commands a second, with the leader's", rate)
		assert.Less(t, rate, 12.0)
		return nil
	}, redlock.WithLabel("a")))
}

func TestAWatchLeavesNoSubscriptionAndOnlyKeysThatExpire(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	c := client(t, nodes.Addrs())
	require.NoError(t, election.Run(t.Context(), c, name, func(ctx context.Context, _ int64) error {
		for range election.Watch(ctx, c, name) {
			rig.Eventually(t, "the subscription", func() bool { return len(nodes[0].Channels()) == 1 })
			break
		}
		return nil
	}))
	keys := nodes[0].Keys()
	assert.ElementsMatch(t, []string{"the-lock{the-lock}:fence~redlock", "the-lock{the-lock}:leader~redlock"}, keys)
	for _, key := range keys {
		assert.Positive(t, nodes[0].TTL(key), key)
	}
	time.Sleep(5 * time.Second) // an idle channel is kept for 5 to 10 s
	rig.Eventually(t, "the subscription to end", func() bool { return len(nodes[0].Channels()) == 0 })
}

func TestAnOrdinaryLockTellsNoFollower(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	lock := writer.take(t, client(t, nodes.Addrs()))
	token(t, lock)
	unlock(t, lock)
	assert.Zero(t, nodes[0].Calls("publish"))
	assert.Equal(t, []string{"the-lock{the-lock}:fence~redlock"}, nodes[0].Keys())
}

func TestWatchWorksOnACluster(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Shards: 2})
	connect := func() *redlock.Client {
		return rig.Warm(t, rig.New(t, []redis.UniversalClient{cluster.Client()}, longTTL))
	}
	leader, follower := connect(), connect()
	states := watch(t, follower)
	followTerms(t, leader, states, 10)

	to := cluster.Shards[0]
	if cluster.ShardOf(name) == to {
		to = cluster.Shards[1]
	}
	cluster.BeginMove(name, to).Finish()
	followTerms(t, leader, states, 10)

	ctx := patient(t)
	assert.Empty(t, slices.Collect(election.Watch(ctx, follower, "stray}")))
	assert.NoError(t, ctx.Err(), "a name that a Cluster cannot have is refused at once")
}

func TestWatchWorksUnderTheFirstACL(t *testing.T) {
	t.Parallel()
	// The line in the manual of commit e123839.
	const line = "--user locks on >PASSWORD resetchannels ~app:* &app:* +eval +evalsha +info +time +set +get +mget +del +exists " +
		"+pexpire +pttl +zadd +zrem +zscore +zcount +zrange +zrevrange +zrangebyscore +zremrangebyscore +zremrangebyrank " +
		"+publish +subscribe +unsubscribe +ping +scan +getrange"
	try := func(t *testing.T, line string, terms int) []*redis.ACLLogEntry {
		nodes := rig.Start(t, 1, strings.Fields(line)...)
		open := func() *redlock.Client {
			return rig.Open(t, []string{"redis://locks:PASSWORD@" + nodes[0].Addr()}, redlock.WithKeyPrefix("app:"), longTTL)
		}
		followTerms(t, open(), watch(t, open()), terms)
		denied, err := nodes[0].Admin.ACLLog(t.Context(), 128).Result()
		require.NoError(t, err)
		return denied
	}
	t.Run("whole", func(t *testing.T) {
		t.Parallel()
		assert.Empty(t, try(t, line, 10))
	})
	t.Run("without channels", func(t *testing.T) {
		t.Parallel()
		assert.NotEmpty(t, try(t, strings.Replace(line, "&app:*", "", 1), 1))
	})
}
