package bench

import (
	"context"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
	"github.com/goredlock/go-redlock/internal/testbed"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	nodeCount = 5
	majority  = nodeCount/2 + 1
)

type servers []*redisproc.Server

// shared serves every benchmark that restarts no node. The first one to run starts it, and TestMain closes it.
var shared servers

// ownServers starts servers that end with the test.
func ownServers(tb testing.TB) servers {
	tb.Helper()
	started, err := redisproc.StartN(nodeCount)
	require.NoError(tb, err)
	tb.Cleanup(servers(started).close)
	return started
}

// sharedServers returns servers that are empty and in no grace.
// When b ends it waits for the goroutines that b left, so that they cost the next run nothing.
func sharedServers(b *testing.B) servers {
	b.Helper()
	if shared == nil {
		var err error
		shared, err = redisproc.StartN(nodeCount)
		require.NoError(b, err)
	}
	clients := dial(shared.addrs())
	defer hangUp(b, clients)
	for _, client := range clients {
		require.NoError(b, client.FlushAll(b.Context()).Err())
	}

	before := runtime.NumGoroutine()
	b.Cleanup(func() {
		waitFor(b, "stragglers to end", func() bool { return runtime.NumGoroutine() <= before })
	})
	return shared
}

// ofAge asks a new client, as each run will make its own and learn the ages afresh.
func (s servers) ofAge(tb testing.TB) bool {
	client, err := redlock.Open(s.addrs())
	require.NoError(tb, err)
	defer func() { require.NoError(tb, client.Close()) }()
	return !slices.ContainsFunc(client.Health(context.Background()).Nodes, func(n redlock.NodeHealth) bool {
		return !n.Reachable || n.Young
	})
}

func (s servers) addrs() []string {
	addrs := make([]string, len(s))
	for i, server := range s {
		addrs[i] = server.Addr()
	}
	return addrs
}

// freeze stops the servers' processes until the benchmark ends.
func (s servers) freeze(tb testing.TB) {
	for _, server := range s {
		require.NoError(tb, server.Freeze())
		tb.Cleanup(func() { require.NoError(tb, server.Thaw()) })
	}
}

// behind returns addresses at which the servers are roundTrip away.
func (s servers) behind(tb testing.TB, roundTrip time.Duration) []string {
	addrs := make([]string, len(s))
	for i, server := range s {
		proxy := farLink(tb, server.Addr(), roundTrip)
		tb.Cleanup(proxy.Close)
		addrs[i] = proxy.Addr()
	}
	return addrs
}

// farLink passes requests on at once, and holds replies back for the whole round trip. A client
// cannot tell that from half the delay each way, and it takes half the timers.
func farLink(tb testing.TB, target string, roundTrip time.Duration) *testbed.Proxy {
	proxy, err := testbed.NewProxy(target, testbed.ProxyOptions{})
	require.NoError(tb, err)
	proxy.Set(testbed.Condition{ReplyLatency: roundTrip})
	return proxy
}

// arrange calls f with clients of its own, so that none is left to count against a benchmark.
func (s servers) arrange(tb testing.TB, f func([]testbed.Server)) {
	members := make([]testbed.Server, len(s))
	for i, addr := range s.addrs() {
		admin := redis.NewClient(&redis.Options{Addr: addr})
		defer func() { require.NoError(tb, admin.Close()) }()
		members[i] = testbed.NewServer(admin, addr)
	}
	f(members)
}

func (s servers) close() {
	for _, server := range s {
		server.Close()
	}
}

// dial makes go-redis clients with default options.
func dial(addrs []string) []redis.UniversalClient {
	clients := make([]redis.UniversalClient, len(addrs))
	for i, addr := range addrs {
		clients[i] = redis.NewClient(&redis.Options{Addr: addr})
	}
	return clients
}

func hangUp(tb testing.TB, clients []redis.UniversalClient) {
	for _, client := range clients {
		require.NoError(tb, client.Close())
	}
}

// sumOfInfo adds up some figures of one section of INFO, over all the nodes.
func sumOfInfo(tb testing.TB, nodes []redis.UniversalClient, section string, fields ...string) (sum float64) {
	for _, node := range nodes {
		info := redis.NewInfoCmd(tb.Context(), "info", section)
		require.NoError(tb, node.Process(tb.Context(), info))
		for _, field := range fields {
			figure, err := strconv.ParseFloat(info.Item(section, field), 64)
			require.NoError(tb, err)
			sum += figure
		}
	}
	return sum
}

// waitFor polls on the caller's goroutine; require.Eventually would add to the goroutine count.
func waitFor(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("timed out waiting for %s", what)
		}
	}
}
