package rig

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/redisproc"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// Node is one real server. Its methods fail the test on an error.
type Node struct {
	// Admin is the test's own client, which bypasses every proxy.
	Admin *redis.Client

	t       testing.TB
	process *redisproc.Server
	// announced is where others reach it: with TLS, a second port.
	announced string
}

func (n *Node) server() testbed.Server { return testbed.NewServer(n.Admin, n.announced) }

// Addr returns the server's host:port.
func (n *Node) Addr() string { return n.process.Addr() }

// Freeze stops the process, leaving its connections open.
func (n *Node) Freeze() { n.t.Helper(); require.NoError(n.t, n.process.Freeze()) }

// Thaw resumes a frozen process.
func (n *Node) Thaw() { n.t.Helper(); require.NoError(n.t, n.process.Thaw()) }

// Kill ends the process.
func (n *Node) Kill() { n.t.Helper(); require.NoError(n.t, n.process.Kill()) }

// Restart brings up an empty server on the same port.
func (n *Node) Restart() { n.t.Helper(); require.NoError(n.t, n.process.Restart()) }

// Do runs a command that must succeed.
func (n *Node) Do(args ...any) {
	n.t.Helper()
	require.NoError(n.t, n.Admin.Do(context.Background(), args...).Err())
}

// Get returns a key's value, or "" if there is no such key.
func (n *Node) Get(key string) string {
	n.t.Helper()
	value, err := n.Admin.Get(context.Background(), key).Result()
	if !errors.Is(err, redis.Nil) {
		require.NoError(n.t, err)
	}
	return value
}

// TTL returns the time that a key has left: -1 without an expiry, -2 without a key.
func (n *Node) TTL(key string) time.Duration {
	n.t.Helper()
	ttl, err := n.Admin.PTTL(context.Background(), key).Result()
	require.NoError(n.t, err)
	return ttl
}

// Keys returns all keys.
func (n *Node) Keys() []string {
	n.t.Helper()
	keys, err := n.Admin.Keys(context.Background(), "*").Result()
	require.NoError(n.t, err)
	return keys
}

// Info returns one field of INFO, or "" if there is no such field.
func (n *Node) Info(field string) string {
	n.t.Helper()
	info, err := n.Admin.Info(context.Background(), "all").Result()
	require.NoError(n.t, err)
	_, rest, _ := strings.Cut(info, "\n"+field+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// Stat returns a numeric field of INFO.
func (n *Node) Stat(field string) int {
	n.t.Helper()
	value, err := strconv.Atoi(n.Info(field))
	require.NoError(n.t, err, field)
	return value
}

// Calls returns how often the server has run these commands, in scripts too.
func (n *Node) Calls(commands ...string) (total int) {
	n.t.Helper()
	for _, command := range commands {
		if stats := n.Info("cmdstat_" + command); stats != "" {
			first, _, _ := strings.Cut(stats, ",")
			calls, err := strconv.Atoi(strings.TrimPrefix(first, "calls="))
			require.NoError(n.t, err)
			total += calls
		}
	}
	return total
}

// Channels returns the channels that have a subscriber.
func (n *Node) Channels() []string {
	n.t.Helper()
	channels, err := n.Admin.PubSubChannels(context.Background(), "*").Result()
	require.NoError(n.t, err)
	return channels
}

// Subscribers returns the number of connections that are subscribed to a channel.
func (n *Node) Subscribers() int {
	n.t.Helper()
	list, err := n.Admin.Do(context.Background(), "client", "list", "type", "pubsub").Text()
	require.NoError(n.t, err)
	return strings.Count(list, "\n")
}
