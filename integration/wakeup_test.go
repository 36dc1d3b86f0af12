package integration_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// awaitChannels waits until each node has this many channels with a subscriber.
func awaitChannels(t *testing.T, nodes rig.Set, channels int) {
	t.Helper()
	for _, n := range nodes {
		rig.Eventually(t, "the subscriptions", func() bool { return len(n.Channels()) == channels })
	}
}

// requireWokenByReleases checks that c gets in well before its next round, which
// is half a second away while it is subscribed.
func requireWokenByReleases(t *testing.T, c *redlock.Client, nodes rig.Set) {
	t.Helper()
	requireWokenBy(t, rig.Locker(t, nodes.Addrs()), c, nodes)
}

func requireWokenBy(t *testing.T, holder, c *redlock.Client, nodes rig.Set) {
	t.Helper()
	var took []time.Duration
	for range 9 {
		nodes.AwaitEmpty()
		lock, waiter := holdEverywhere(t, holder, nodes, longTTL), newTurns(t)
		waiter.ask("", c)
		awaitPlaces(t, nodes, 1)
		awaitChannels(t, nodes, 1)
		took = append(took, waiter.after(lock))
	}
	slices.Sort(took)
	require.Less(t, took[len(took)/2], 200*ms, "the median of %v", took)
}

type connector func(testing.TB, []string, ...redlock.Option) *redlock.Client

// openAndNew runs a test for both ways to make a client, as each subscribes in its own way.
func openAndNew(t *testing.T, test func(*testing.T, connector)) {
	t.Parallel()
	for title, connect := range map[string]connector{"Open": rig.Open, "New": rig.Locker} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			test(t, connect)
		})
	}
}

func TestWaiterIsWokenByTheRelease(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)

	requireWokenByReleases(t, rig.Locker(t, nodes.Addrs()), nodes)

	for _, n := range nodes {
		assert.Equal(t, 1, n.Calls("subscribe"), "a busy name is subscribed once")
	}
}

func TestClientHasOneSubscriptionOnEachNodeAndDropsIdleChannels(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Locker(t, nodes.Addrs())
	ctx, cancel := context.WithCancel(t.Context())
	var results []<-chan error
	for i := range 20 {
		key := fmt.Sprint(name, i%5)
		nodes.Do("set", key, "theirs")
		results = append(results, rig.Go(func() error { _, err := c.Lock(ctx, key); return err }))
	}

	awaitChannels(t, nodes, 5)
	for _, n := range nodes {
		assert.Equal(t, 1, n.Subscribers())
	}

	cancel()
	for _, result := range results {
		require.ErrorIs(t, rig.Receive(t, "the wait to end", result), context.Canceled)
	}
	time.Sleep(5 * time.Second) // a channel lingers for 5 to 10 s
	awaitChannels(t, nodes, 0)
}

func TestWaiterGetsInWhenTheReleaseFallsBeforeItsSubscription(t *testing.T) {
	t.Parallel()
	for kind, arrives := range map[string]bool{"which then arrives": true, "which hangs": false} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
			links, waiter := nodes.Links(), newTurns(t)
			traps := links.Trap("subscribe", rig.HoldRequest)
			waiter.ask("", rig.Locker(t, links.Addrs()))
			for _, trap := range traps {
				trap.Await()
			}
			awaitPlaces(t, nodes, 1)

			require.NoError(t, lock.Unlock(t.Context()))
			if arrives {
				for _, trap := range traps {
					trap.Release()
				}
			}

			assert.Less(t, rig.Timed(func() { waiter.await() }), time.Second)
		})
	}
}

func TestWaiterGetsInWhenADeadHoldersKeyExpires(t *testing.T) {
	t.Parallel()
	const ttl = time.Second
	nodes := rig.Start(t, 3)
	links, waiter := nodes.Links(), newTurns(t)
	holdEverywhere(t, rig.Locker(t, links.Addrs()), nodes, redlock.WithTTL(ttl))
	waiter.ask("", rig.Locker(t, nodes.Addrs()))
	awaitPlaces(t, nodes, 1)

	links.Refuse()

	assert.Less(t, rig.Timed(func() { waiter.await() }), ttl+time.Second)
}

func TestWaitersGetInInOrderWhenAnotherLibraryReleases(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nodes.Do("set", name, "theirs", "px", 60_000)
	waiters, arrivals := newTurns(t), []string{"a", "b", "c"}
	for i, who := range arrivals {
		waiters.ask(who, rig.Locker(t, nodes.Addrs()))
		awaitPlaces(t, nodes, i+1)
	}
	time.Sleep(time.Second) // polling has slowed down by now

	nodes.Do("del", name)

	assert.Less(t, rig.Timed(func() { assert.Equal(t, arrivals, waiters.await()) }), time.Second)
	nodes.AwaitEmpty()
}

func TestWaitersPollAndKeepTheirOrderWherePubSubIsDenied(t *testing.T) {
	t.Parallel()
	for kind, rules := range map[string][]any{
		"no channels, no dangerous command but INFO": {"resetchannels", "+@all", "-@dangerous", "+info"},
		"no pub/sub commands":                        {"allchannels", "+@all", "-@pubsub"},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			nodes.Do(append([]any{"acl", "setuser", "app", "on", ">" + password, "~" + name + "*"}, rules...)...)
			locker := func() *redlock.Client {
				return rig.New(t, rig.Clients(t, nodes.Addrs(), redis.Options{Username: "app", Password: password}))
			}
			lock := holdEverywhere(t, locker(), nodes, longTTL)
			waiters, arrivals := newTurns(t), []string{"a", "b", "c", "d"}
			for i, who := range arrivals {
				waiters.ask(who, locker())
				awaitPlaces(t, nodes, i+1)
			}
			connections := nodes[0].Stat("total_connections_received")
			time.Sleep(time.Second)
			assert.Less(t, nodes[0].Stat("total_connections_received"), connections+8, "a denial must not start a loop of dials")
			require.Empty(t, nodes[0].Channels())
			require.NoError(t, lock.Extend(t.Context()))

			require.NoError(t, lock.Unlock(t.Context()))

			assert.Less(t, rig.Timed(func() { assert.Equal(t, arrivals, waiters.await()) }), 2*time.Second)
			nodes.AwaitEmpty()
			assert.Positive(t, tokenOfAHold(t, locker()))
		})
	}
}

func TestKilledSubscriptionIsReplaced(t *testing.T) {
	openAndNew(t, func(t *testing.T, connect connector) {
		nodes := rig.Start(t, 3)
		lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
		c, waiter := connect(t, nodes.Addrs()), newTurns(t)
		waiter.ask("", c)
		awaitChannels(t, nodes, 1)

		nodes.Do("client", "kill", "type", "pubsub")

		assert.Less(t, waiter.after(lock), time.Second)
		requireWokenByReleases(t, c, nodes)
		for _, n := range nodes {
			assert.Equal(t, 1, n.Subscribers())
		}
	})
}

func TestSubscriptionThatGoesSilentIsReplaced(t *testing.T) {
	openAndNew(t, func(t *testing.T, connect connector) {
		nodes := rig.Start(t, 3)
		lock := holdEverywhere(t, rig.Locker(t, nodes.Addrs()), nodes, longTTL)
		links, waiter := nodes.Links(), newTurns(t)
		c := connect(t, links.Addrs())
		waiter.ask("", c)
		awaitChannels(t, nodes, 1)
		// The client has its confirmations by the time that it pings.
		for _, trap := range links.Trap("ping", rig.DropReplies) {
			trap.Await()
		}

		assert.Less(t, waiter.after(lock), 1500*ms)

		for _, n := range nodes {
			rig.Eventually(t, "a new subscription", func() bool { return n.Calls("subscribe") > 1 && n.Subscribers() == 1 })
		}
		requireWokenByReleases(t, c, nodes)
	})
}

// A client from Open has subscriptions of its own making, which must log in as go-redis does.
func TestAClientFromOpenSubscribesUnderItsUserAndName(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	nodes.Do("acl", "setuser", "app", "on", ">secret", "~*", "&*", "+@all")
	c := rig.Open(t, []string{"redis://app:secret@" + nodes[0].Addr() + "?client_name=mine"})

	requireWokenByReleases(t, c, nodes)

	subscribers, err := nodes[0].Admin.Do(t.Context(), "client", "list", "type", "pubsub").Text()
	require.NoError(t, err)
	assert.Contains(t, subscribers, " user=app ")
	assert.Contains(t, subscribers, " name=mine ")
}

func TestAClientFromOpenSubscribesWithAPasswordAlone(t *testing.T) {
	t.Parallel()
	for title, rule := range map[string]string{"needed": ">secret", "not needed": "nopass"} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 1)
			nodes.Do("acl", "setuser", "default", rule)
			url := []string{"redis://:secret@" + nodes[0].Addr()}

			requireWokenBy(t, rig.Open(t, url), rig.Open(t, url), nodes)
		})
	}
}

func TestADeniedChannelDoesNotBreakTheSubscriptionOfAClientFromOpen(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 1)
	nodes.Do("acl", "setuser", "app", "on", ">secret", "~*", "resetchannels", "&"+name+"*", "+@all")
	nodes.Do("set", "denied", "theirs")
	c := rig.Warm(t, rig.Open(t, []string{"redis://app:secret@" + nodes[0].Addr()}))
	_, err := c.Lock(within(t, 100*ms), "denied")
	require.ErrorIs(t, err, redlock.ErrTaken)
	nodes.Do("del", "denied")

	requireWokenByReleases(t, c, nodes)

	assert.Equal(t, 1, nodes[0].Calls("subscribe"))
}
