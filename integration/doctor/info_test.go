package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// without starts a server behind a front whose INFO lacks some fields.
func without(t *testing.T, fields ...string) (nodes []string, server *rig.Node) {
	front, server := rig.StartService(t, rig.Service{Info: rig.InfoShape{Without: fields}})
	return []string{front.Addr()}, server
}

// The ID of its replicated history names the process instead.
func infoWithoutRunID(t *testing.T) {
	nodes, server := without(t, "run_id")
	c := open(t, nodes)
	health := agreed(t, c)
	assert.Equal(t, 1, health.Voters)
	assert.Empty(t, health.Nodes[0].Warnings)

	server.Restart()

	assert.ErrorContains(t, agreed(t, c).Nodes[0].Refusal, "has just started")
}

func infoWithoutMaxMemory(t *testing.T) {
	nodes, server := without(t, "maxmemory", "evicted_keys")
	assert.NotContains(t, doctor(t, 0, []string{server.Addr()}), "evictions")

	assert.Contains(t, doctor(t, 0, nodes), "says nothing of evictions")

	server.Do("config", "set", "maxmemory-policy", "volatile-lru")
	n := agreed(t, open(t, nodes)).Nodes[0]
	assert.Contains(t, n.Warnings, redlock.WarnEviction, "the policy is used")
	assert.ErrorContains(t, n.Refusal, "noeviction")
}
