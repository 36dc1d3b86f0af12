package transport

import (
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/cluster"
)

func TestEachRangeOfAShardHasItsLivePrimaryFirst(t *testing.T) {
	ranges := rangesOfShards([]redis.ClusterShard{
		{Slots: []redis.SlotRange{{Start: 0, End: 9}, {Start: 20, End: 29}}, Nodes: []redis.Node{
			{Endpoint: "replica", Port: 1, Role: "replica", Health: "online"},
			{Endpoint: "promoted", Port: 2, Role: "master", Health: "online"},
			{Endpoint: "failed", Port: 3, Role: "master", Health: "fail"},
		}},
		{Nodes: []redis.Node{{Endpoint: "slotless", Port: 4, Role: "master", Health: "online"}}},
	}, false)

	members := []string{"promoted:2", "replica:1", "failed:3"}
	assert.Equal(t, []cluster.Range{{First: 0, Last: 9, Members: members}, {First: 20, Last: 29, Members: members}}, ranges)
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
		ranges := rangesOfShards([]redis.ClusterShard{{
			Slots: []redis.SlotRange{{}}, Nodes: []redis.Node{{Endpoint: "::1", Port: c.port, TLSPort: c.tlsPort}},
		}}, c.tls)
		require.Len(t, ranges, 1)
		assert.Equal(t, []string{c.want}, ranges[0].Members, "%+v", c)
	}
}
