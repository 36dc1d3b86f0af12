package rig_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
)

const oldEnough = 12 // seconds

func TestAServerLooksOldUntilItRestarts(t *testing.T) {
	t.Parallel()
	node := rig.Start(t, 1)[0]
	require.GreaterOrEqual(t, node.Stat("uptime_in_seconds"), oldEnough)

	before := time.Now()
	now, err := node.Admin.Time(t.Context()).Result()
	require.NoError(t, err)
	require.WithinRange(t, now, before.Truncate(time.Microsecond), time.Now(), "its clock is right")

	restarted := time.Now()
	node.Restart()
	requireStartedSince(t, node, restarted)
}

func TestAYoungServerShowsItsUptime(t *testing.T) {
	t.Parallel()
	started := time.Now()
	requireStartedSince(t, rig.StartYoung(t, 1)[0], started)
}

func TestMembersOfGroupsLookOld(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) rig.Set{
		"Sentinel": func(t *testing.T) rig.Set { return rig.StartSentinelGroup(t, rig.SentinelOptions{}).Members },
		"Cluster":  func(t *testing.T) rig.Set { return rig.StartCluster(t, rig.ClusterConfig{Replicas: 1}).Nodes() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, node := range start(t) {
				require.GreaterOrEqual(t, node.Stat("uptime_in_seconds"), oldEnough)
			}
		})
	}
}

func requireStartedSince(t *testing.T, node *rig.Node, since time.Time) {
	t.Helper()
	uptime := node.Stat("uptime_in_seconds")
	require.LessOrEqual(t, float64(uptime), time.Since(since).Seconds()+2) // it counts whole seconds
}
