package testbed

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// settledNodes is the CLUSTER NODES of two shards, of which the first has failed over and is giving up a slot.
const settledNodes = `a 10.0.0.1:6379@16379 myself,slave c 0 0 5 connected
b 10.0.0.2:6379@16379,host master - 0 1 2 connected 100-16383
c 10.0.0.3:6379@16379 master - 0 1 5 connected 0-97 99 [99->-b]
d 10.0.0.4:6379@16379 slave b 0 1 2 connected
`

func viewOfText(t *testing.T, text string) (view, error) {
	c := &Cluster{shardCount: 2, members: []member{{id: "a"}, {id: "b", shard: 1}, {id: "c"}, {id: "d", shard: 1}}}
	var entries []entry
	for line := range strings.Lines(text) {
		e, err := parseEntry(line)
		require.NoError(t, err)
		require.Equal(t, "16379", e.busPort)
		entries = append(entries, e)
	}
	return c.view(entries)
}

func TestAViewHasEachShardInItsPlace(t *testing.T) {
	v, err := viewOfText(t, settledNodes)
	require.NoError(t, err)
	assert.Equal(t, view{
		shards: []Shard{{2, []int{0}, []SlotRange{{0, 97}, {99, 99}}}, {1, []int{3}, []SlotRange{{100, 16383}}}},
		epochs: []string{"5", "2"},
	}, v)
}

func TestAViewDoubtsAMemberThatMayBeFailing(t *testing.T) {
	for _, state := range []string{"slave,fail? b 0 1 2 connected", "slave b 7 1 2 connected", "slave b 0 1 2 disconnected"} {
		v, err := viewOfText(t, strings.Replace(settledNodes, "slave b 0 1 2 connected", state, 1))
		require.NoError(t, err)
		assert.Equal(t, []int{3}, v.doubts, state)
	}
}

func TestThereIsNoViewOfAClusterThatIsChanging(t *testing.T) {
	for name, change := range map[string][2]string{
		"a handshake":           {"d 10.0.0.4", "e 10.0.0.4:6379@16379 handshake - 0 0 0 connected\nd 10.0.0.4"},
		"a member is unknown":   {"d 10.0.0.4", "e 10.0.0.4"},
		"two primaries":         {"slave b", "master -"},
		"no primary":            {"host master -", "host slave d"},
		"a replica has strayed": {"slave b", "slave c"},
	} {
		_, err := viewOfText(t, strings.Replace(settledNodes, change[0], change[1], 1))
		assert.Error(t, err, name)
	}
}
