package failover_test

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/campaign"
	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// openGroup returns a client with no option set, for the group that these Sentinels watch.
func openGroup(t *testing.T, sentinels []string) *redlock.Client {
	return rig.Open(t, []string{rig.SentinelURL(sentinels)})
}

// sentinelLockers returns n clients whose one node is the group. Every other one has a URL, and the rest go-redis's client.
func sentinelLockers(t *testing.T, group *rig.SentinelGroup, n int, opts ...redlock.Option) []*redlock.Client {
	clients := make([]*redlock.Client, n)
	for i := range clients {
		if i%2 == 0 {
			clients[i] = rig.New(t, []redis.UniversalClient{group.Client()}, opts...)
		} else {
			clients[i] = rig.Open(t, []string{rig.SentinelURL(group.SentinelAddrs())}, opts...)
		}
	}
	return clients
}

func TestCrowdHasNoSecondHolderThroughSentinelFailovers(t *testing.T) {
	t.Parallel()
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{})
	campaign.Run(t, group, sentinelLockers(t, group, 4, redlock.WithHorizon(campaign.TTL)), 1)
}

func TestHolderKeepsItsLockThroughSentinelFailovers(t *testing.T) {
	t.Parallel()
	const long = time.Minute // an election that is split takes over 8 s to be held again
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{Password: "members", SentinelPassword: "sentinels", TLS: true})
	lock := mustLock(t, sentinelLockers(t, group, 1, testOptions(redlock.WithHorizon(long))...)[0], name, redlock.WithTTL(long))
	value := group.Members.AwaitHeld(name)

	for _, failover := range []func(){group.Failover, group.Crash} {
		failover()
		group.Settle()
		requireExtended(t, lock)
		assert.Equal(t, value, group.Members.AwaitHeld(name))
	}
	assert.NoError(t, lock.Unlock(t.Context()))
}

func TestSentinelGroupsThatRouteByLatencyAreIndependentNodes(t *testing.T) {
	t.Parallel()
	var nodes []redis.UniversalClient
	var primaries rig.Set
	for range 3 {
		group := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 2, Sentinels: 1})
		options := group.FailoverOptions()
		options.RouteByLatency = true
		client := redis.NewFailoverClusterClient(options)
		t.Cleanup(func() { _ = client.Close() })
		nodes, primaries = append(nodes, client), append(primaries, group.Primary())
	}
	c := rig.New(t, nodes, testOptions()...)

	lock := mustLock(t, c, name)
	primaries.AwaitHeld(name)
	_, err := lock.Fence(within(t, rig.Patience))
	require.NoError(t, err)
	require.NoError(t, lock.Extend(t.Context()))
	require.NoError(t, lock.Unlock(t.Context()))

	primaries[0].Kill()
	assert.NoError(t, mustLock(t, c, name).Unlock(t.Context()))
}
