package doctor

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func sentinelsPorts(t *testing.T) {
	ports := rig.StartSentinelGroup(t, rig.SentinelOptions{Members: 1}).SentinelAddrs()

	health := agreed(t, open(t, ports))

	assert.Zero(t, health.Voters)
	for _, n := range health.Nodes {
		assert.True(t, n.Reachable)
		assert.Empty(t, n.Kind)
		assert.ErrorContains(t, n.Refusal, "it is a Sentinel")
	}
	assert.Contains(t, doctor(t, exitNoQuorum, ports), "master_name=")
}

func serversThatRefuse(t *testing.T) {
	for cause, spoil := range map[string]func(*testing.T, *rig.Node){
		"MISCONF":       failToSave,
		"NOREPLICAS":    func(_ *testing.T, n *rig.Node) { n.Do("config", "set", "min-replicas-to-write", 1) },
		"out of memory": func(_ *testing.T, n *rig.Node) { n.Do("config", "set", "maxmemory", 1) },
		// Under this policy INFO does not show that nothing can be evicted.
		"OOM": func(_ *testing.T, n *rig.Node) {
			n.Do("config", "set", "maxmemory-policy", "volatile-lru", "maxmemory", 1)
		},
		"NOPERM": func(_ *testing.T, n *rig.Node) { n.Do("acl", "setuser", "default", "-@scripting") },
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			c := open(t, nodes.Addrs())
			spoil(t, nodes[0])
			health := c.Health(t.Context())
			assert.Equal(t, 2, health.Voters)
			assert.ErrorContains(t, health.Nodes[0].Refusal, cause)
			assert.NoError(t, health.Nodes[1].Refusal)

			spoil(t, nodes[1])
			assert.Negative(t, agreed(t, c).Spare)
			assert.Regexp(t, nodes[1].Addr()+": no vote: .*"+cause, doctor(t, exitNoQuorum, nodes.Addrs()))
		})
	}
}

// failToSave puts a folder where the server's snapshot would go.
func failToSave(t *testing.T, n *rig.Node) {
	config, err := n.Admin.ConfigGet(t.Context(), "d*").Result()
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(filepath.Join(config["dir"], config["dbfilename"]), 0o700))
	n.Do("config", "set", "save", "3600 1", "stop-writes-on-bgsave-error", "yes")
	n.Do("bgsave")
	rig.Eventually(t, "the snapshot to fail", func() bool { return n.Info("rdb_last_bgsave_status") == "err" })
}

func aServerThatHoldsWrites(t *testing.T) {
	nodes := rig.Start(t, 1)
	c := open(t, nodes.Addrs(), redlock.WithNodeTimeout(time.Second))
	nodes.Do("client", "pause", time.Minute.Milliseconds(), "write")

	var health redlock.Health
	rig.Eventually(t, "the server to answer INFO", func() bool {
		health = c.Health(t.Context())
		return health.Nodes[0].Reachable
	})

	assert.Zero(t, health.Voters)
	assert.ErrorContains(t, health.Nodes[0].Refusal, "a trial lock")
}

func theTrialLockLeavesNothing(t *testing.T) {
	nodes := rig.Start(t, 1)

	assert.Equal(t, 1, open(t, nodes.Addrs()).Health(t.Context()).Voters)

	assert.Positive(t, nodes[0].Calls("set"))
	assert.Empty(t, nodes[0].Keys())
}
