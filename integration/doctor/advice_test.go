package doctor

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func adviceForAGroup(t *testing.T) {
	g := rig.StartGroup(t, 3)
	nodes := []string{g.Primary().Addr()}

	n := agreed(t, open(t, nodes)).Nodes[0]
	assert.Equal(t, redlock.NodeGroup, n.Kind)
	assert.Equal(t, 2, n.Replicas)
	output := doctor(t, 0, nodes)
	assert.Contains(t, output, "group, 2 replicas")
	assert.Contains(t, output, "survives the loss of a primary")
	assert.Contains(t, output, "--replica-acks 1")

	c := open(t, nodes, redlock.WithReplicaAcks(1), redlock.WithHorizon(3*time.Second))
	health := agreed(t, c)
	assert.Equal(t, 1, health.Voters)
	assert.NotContains(t, advice(health), "is one address")

	g.Lag(g.Members[1:]...)
	assert.ErrorContains(t, c.Health(t.Context()).Nodes[0].Refusal, "acknowledged")
}

func adviceForIndependentMasters(t *testing.T) {
	nodes := rig.Start(t, 3).Addrs()

	output := doctor(t, 0, nodes)
	assert.Contains(t, output, "plain")
	assert.Contains(t, output, "survives the loss of 1 of the 3")
	assert.NotContains(t, output, "second holder")
	assert.NotContains(t, output, "replica")

	assert.Contains(t, doctor(t, 0, nodes[:1]), "survives no loss")
	assert.Contains(t, advice(open(t, nodes, redlock.WithRestartRule(redlock.RestartOff)).Health(t.Context())), "second holder")
}
