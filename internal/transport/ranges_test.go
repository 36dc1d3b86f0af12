package transport

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachRangeOfAShardHasItsLivePrimaryFirst(t *testing.T) {
	ranges := rangesOf([]redis.ClusterShard{
		{Slots: []redis.SlotRange{{Start: 0, End: 9}, {Start: 20, End: 29}}, Nodes: []redis.Node{
			{Endpoint: "replica", Port: 1, Role: "replica", Health: "online"},
			{Endpoint: "promoted", Port: 2, Role: "master", Health: "online"},
			{Endpoint: "failed", Port: 3, Role: "master", Health: "fail"},
		}},
		{Nodes: []redis.Node{{Endpoint: "slotless", Port: 4, Role: "master", Health: "online"}}},
	}, false)

	members := []redis.ClusterNode{{Addr: "promoted:2"}, {Addr: "replica:1"}, {Addr: "failed:3"}}
	assert.Equal(t, []redis.ClusterSlot{{Start: 0, End: 9, Nodes: members}, {Start: 20, End: 29, Nodes: members}}, ranges)
}

func TestAMembersPortIsTheOneForOurKindOfConnection(t *testing.T) {
	for _, c := range []struct {
		port, tlsPort int64
		tls           bool
		want          string
	}{
		{port: 1, tlsPort: 2, want: "[::1]:1"},
		{port: 1, tlsPort: 2, tls: true, want: "[::1]:2"},
		{port: 1, tls: true, want: "[::1]:1"},
		{tlsPort: 2, want: "[::1]:2"},
	} {
		ranges := rangesOf([]redis.ClusterShard{{
			Slots: []redis.SlotRange{{}}, Nodes: []redis.Node{{Endpoint: "::1", Port: c.port, TLSPort: c.tlsPort}},
		}}, c.tls)
		require.Len(t, ranges, 1)
		assert.Equal(t, []string{c.want}, addressesOf(ranges[0]), "%+v", c)
	}
}

func TestAnAddressIsCompletedFromTheServerThatGaveIt(t *testing.T) {
	for _, c := range []struct{ addr, origin, want string }{
		{"other:1", "origin:2", "other:1"},
		{":1", "origin:2", "origin:1"},
		{":1", "[2001:db8::1]:2", "[2001:db8::1]:1"},
		{"other:0", "origin:2", "other:2"},
		{"127.0.0.1:1", "origin:2", "origin:1"},
		{"localhost:1", "origin:2", "origin:1"},
		{"[::1]:1", "origin:2", "origin:1"},
		{"127.0.0.2:1", "localhost:2", "127.0.0.2:1"},
		{":1", "redis.sock", ":1"},
		{"no port", "origin:2", "no port"},
	} {
		assert.Equal(t, c.want, reachable(c.addr, c.origin), "%+v", c)
	}
}
