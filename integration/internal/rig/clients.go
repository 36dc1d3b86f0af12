package rig

import (
	"context"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// Client returns a go-redis client that is closed when the test ends.
func Client(t testing.TB, options *redis.Options) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// Clients returns a client for each address, with a copy of options.
func Clients(t testing.TB, addrs []string, options redis.Options) []redis.UniversalClient {
	return each(addrs, func(addr string) redis.UniversalClient {
		own := options
		own.Addr = addr
		return Client(t, &own)
	})
}

// New is redlock.New, closed when the test ends.
func New(t testing.TB, clients []redis.UniversalClient, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	c, err := redlock.New(clients, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// Open is redlock.Open, closed when the test ends.
func Open(t testing.TB, urls []string, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	c, err := redlock.Open(urls, opts...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

// Locker returns a lock client over new go-redis clients with default options.
func Locker(t testing.TB, addrs []string, opts ...redlock.Option) *redlock.Client {
	t.Helper()
	return New(t, Clients(t, addrs, redis.Options{}), opts...)
}

// Warm returns c once it has reached every node, so that a fault injected next
// meets a lock request and not a handshake. Its trial locks show in Calls.
func Warm(t testing.TB, c *redlock.Client) *redlock.Client {
	t.Helper()
	Eventually(t, "every node to have a vote", func() bool {
		health := c.Health(context.Background())
		return health.Voters == len(health.Nodes)
	})
	return c
}
