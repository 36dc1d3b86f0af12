package rig_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

// With so long a node time-out, gossip alone would take many seconds to spread the news.
func TestEveryMemberOfANewClusterListsEveryReplica(t *testing.T) {
	t.Parallel()
	cluster := rig.StartCluster(t, rig.ClusterConfig{Replicas: 1, NodeTimeout: time.Minute})
	for _, n := range cluster.Nodes() {
		ranges, err := n.Admin.ClusterSlots(t.Context()).Result() //nolint:staticcheck // it is the command that clients use
		require.NoError(t, err)
		require.Len(t, ranges, 3)
		for _, r := range ranges {
			assert.Len(t, r.Nodes, 2, "the servers that %s lists for slot %d", n.Addr(), r.Start)
		}
	}
}
