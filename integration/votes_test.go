package integration_test

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func startReplicaOf(t *testing.T, master *rig.Node) *rig.Node {
	t.Helper()
	host, port, err := net.SplitHostPort(master.Addr())
	require.NoError(t, err)
	// A writable replica says yes to SET, so only its role gives it away.
	return rig.Start(t, 1, "--replicaof", host, port, "--replica-read-only", "no")[0]
}

func TestOneServerNeverHasTwoVotes(t *testing.T) {
	t.Parallel()
	// Two nodes, so that a majority needs both.
	requireNoMajority := func(t *testing.T, first, second *redis.Options, cause string) {
		c := rig.New(t, []redis.UniversalClient{rig.Client(t, first), rig.Client(t, second)})
		for range 3 {
			err := refusal(t, c)
			require.ErrorIs(t, err, redlock.ErrNoQuorum)
			require.ErrorContains(t, err, cause)
		}
	}

	t.Run("the same address", func(t *testing.T) {
		addr := rig.Start(t, 1)[0].Addr()
		_, err := redlock.New(rig.Clients(t, []string{addr, addr}, redis.Options{}))
		assert.ErrorContains(t, err, addr)
		_, err = redlock.Open([]string{addr, "redis://" + addr})
		assert.ErrorContains(t, err, addr)
	})
	t.Run("another DB", func(t *testing.T) {
		addr := rig.Start(t, 1)[0].Addr()
		_, err := redlock.Open([]string{"redis://" + addr + "/0", "redis://" + addr + "/1"})
		assert.ErrorContains(t, err, addr)
	})
	t.Run("another spelling", func(t *testing.T) {
		addr := rig.Start(t, 1)[0].Addr()
		alias := strings.Replace(addr, "127.0.0.1", "localhost", 1)
		requireNoMajority(t, &redis.Options{Addr: addr}, &redis.Options{Addr: alias, Network: "tcp4"}, "same server")
	})
	t.Run("another address and DB", func(t *testing.T) {
		nodes := rig.Start(t, 1)
		requireNoMajority(t, &redis.Options{Addr: nodes[0].Addr()},
			&redis.Options{Addr: nodes.Links()[0].Addr(), DB: 1}, "same server")
	})
	t.Run("a replica", func(t *testing.T) {
		master := rig.Start(t, 1)[0]
		requireNoMajority(t, &redis.Options{Addr: master.Addr()},
			&redis.Options{Addr: startReplicaOf(t, master).Addr()}, "replica")
	})
	t.Run("a Ring", func(t *testing.T) {
		nodes := rig.Start(t, 2)
		ring := redis.NewRing(&redis.RingOptions{Addrs: map[string]string{"a": nodes[0].Addr(), "b": nodes[1].Addr()}})
		t.Cleanup(func() { _ = ring.Close() })
		_, err := redlock.New([]redis.UniversalClient{ring})
		assert.ErrorContains(t, err, "Ring")
	})
	t.Run("no nodes", func(t *testing.T) {
		_, err := redlock.New(nil)
		assert.ErrorContains(t, err, "no nodes")
		_, err = redlock.Open([]string{" , "})
		assert.ErrorContains(t, err, "no nodes")
	})
}

func TestMajorityIsOfTheConfiguredNodes(t *testing.T) {
	t.Parallel()
	for _, size := range []int{1, 2, 3, 4, 5} {
		t.Run(fmt.Sprint(size, " nodes"), func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, size)
			c := rig.Warm(t, rig.Locker(t, nodes.Addrs()))
			majority := size/2 + 1

			nodes[majority:].Kill()
			require.NoError(t, mustTryLock(t, c).Unlock(t.Context()))

			nodes[0].Kill()
			assert.ErrorIs(t, refusal(t, c), redlock.ErrNoQuorum)
		})
	}
}

// race has all clients try one name at the same moment, and counts the winners.
func race(t *testing.T, clients []*redlock.Client, name string, maxWait time.Duration) (winners int) {
	start := make(chan struct{})
	var results []<-chan error
	for _, c := range clients {
		results = append(results, rig.Go(func() error {
			<-start
			_, err := c.Lock(t.Context(), name, longTTL, redlock.WithMaxWait(maxWait))
			return err
		}))
	}
	close(start)
	for _, result := range results {
		if err := rig.Receive(t, "the attempt to end", result); err == nil {
			winners++
		} else {
			assert.ErrorIs(t, err, redlock.ErrTaken)
		}
	}
	return winners
}

func TestExactlyOneOfSixSimultaneousTryLocksWins(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	var clients []*redlock.Client
	for range 6 {
		clients = append(clients, rig.Warm(t, rig.Locker(t, nodes.Addrs())))
	}
	for round := range 50 {
		require.Equal(t, 1, race(t, clients, fmt.Sprint(name, round), 0), "round %d", round)
	}
}

func TestEvenlySplitVoteIsSettled(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	// Each client is near one node, and so gets that one and no other.
	var clients []*redlock.Client
	for near := range nodes {
		links := nodes.Links()
		clients = append(clients, rig.Warm(t, rig.Locker(t, links.Addrs())))
		links.Delay(20*ms, 0)
		links[near].Delay(0, 0)
	}
	for round := range 10 {
		require.Equal(t, 1, race(t, clients, fmt.Sprint(name, round), 0), "round %d", round)
	}
	// A wait that is over before the first round must do no worse than no wait.
	for round := range 5 {
		require.Equal(t, 1, race(t, clients, fmt.Sprint("brief", round), 2*ms), "brief wait %d", round)
	}
}

func TestNodeThatWasAReplicaVotesAfterItsPromotion(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 2)
	host, port, err := net.SplitHostPort(nodes[1].Addr())
	require.NoError(t, err)
	c := rig.Warm(t, rig.Open(t, nodes[:1].Addrs(), shortHorizon))
	nodes[0].Do("replicaof", host, port)
	require.ErrorIs(t, refusal(t, c), redlock.ErrNoQuorum)

	nodes[0].Do("replicaof", "no", "one")

	mustLock(t, c)
}

func TestRoundDoesNotWaitForASlowNode(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	c := rig.Warm(t, rig.Locker(t, nodes.Addrs(), redlock.WithNodeTimeout(4*time.Second)))
	nodes[0].Freeze()

	took := rig.Timed(func() {
		lock := mustTryLock(t, c)
		require.ErrorIs(t, refusal(t, c), redlock.ErrTaken)
		require.NoError(t, lock.Extend(t.Context()))
		require.NoError(t, lock.Unlock(t.Context()))
	})

	assert.Less(t, took, 2*time.Second)
}

func TestValidityRunsFromTheSendingLessDrift(t *testing.T) {
	t.Parallel()
	links := rig.Start(t, 3).Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs(),
		redlock.WithDrift(0.1, time.Second), redlock.WithNodeTimeout(5*time.Second)))
	const latency, validity = 500 * ms, 8 * time.Second
	links.Delay(0, latency)

	before := time.Now()
	lock := mustTryLock(t, c, redlock.WithTTL(10*time.Second), redlock.WithoutRenewal())

	assert.WithinRange(t, lock.Until(), before.Add(validity-ms), time.Now().Add(validity-latency))
}

func TestMajorityThatArrivesAfterTheValidityIsAFailure(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	links := nodes.Links()
	c := rig.Warm(t, rig.Locker(t, links.Addrs(), redlock.WithNodeTimeout(5*time.Second)))
	nodes.Do("config", "resetstat")
	links.Delay(0, 300*ms)

	assert.NotErrorIs(t, refusal(t, c, redlock.WithTTL(200*ms)), redlock.ErrTaken)
	assert.Positive(t, nodes[0].Calls("set"))
}
