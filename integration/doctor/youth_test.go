package doctor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func aYoungNode(t *testing.T) {
	nodes := rig.Start(t, 3)
	nodes[0].Restart()

	health := open(t, nodes.Addrs()).Health(t.Context())
	assert.Equal(t, 2, health.Voters)
	assert.True(t, health.Nodes[0].Young)
	assert.ErrorContains(t, health.Nodes[0].Refusal, "it has just started")

	// Now a lock needs its vote, and TryLock would wait for that.
	nodes[1].Kill()
	nodes[0].Restart()
	output := doctor(t, 0, nodes.Addrs())
	assert.Regexp(t, nodes[0].Addr()+" +young", output)
	assert.Contains(t, output, nodes[0].Addr()+" is in its grace")
	nodes[0].Restart()
	assert.Equal(t, 2, agreed(t, open(t, nodes.Addrs(), redlock.WithHorizon(3*time.Second))).Voters)
}

func aGraceThatTheClientSaw(t *testing.T) {
	nodes := rig.Start(t, 1)
	c := open(t, nodes.Addrs(), redlock.WithHorizon(5*time.Second))
	assert.Equal(t, 1, agreed(t, c).Voters)

	nodes.Restart()

	health := agreed(t, c)
	assert.Zero(t, health.Voters)
	assert.True(t, health.Nodes[0].Young)
	assert.ErrorContains(t, health.Nodes[0].Refusal, "it has just started")
	rig.Warm(t, c)
	assert.Equal(t, 1, agreed(t, c).Voters)
}

// Without a prefix this user can leave no sighting, so each new client starts the grace anew.
func aGraceThatCannotBeDated(t *testing.T) {
	g := rig.StartGroup(t, 2, firstACL...)
	g.Promote(g.Members[1])
	nodes := []string{asUser + g.Primary().Addr()}

	health := agreed(t, open(t, nodes, redlock.WithHorizon(5*time.Second)))

	assert.Equal(t, 1, health.Voters)
	assert.True(t, health.Nodes[0].Young)
	assert.Equal(t, redlock.NodeGroup, health.Nodes[0].Kind)
	assert.Contains(t, advice(health), "is in its grace")
	assert.Contains(t, doctor(t, 0, nodes), "is in its grace")
}
