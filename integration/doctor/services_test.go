package doctor

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The starts of the sentences that tell what works on a service.
const (
	hidesFailovers = "does not show failovers in INFO"
	noAcks         = "cannot be used with replica acknowledgements"
	needsRoom      = "grants locks only while it has room"
	hidesEvictions = "says nothing of evictions in INFO"
	oneAddress     = "is one address"
)

// finding is what must be said of a service with its default settings.
type finding struct {
	refusal  string // empty if it grants locks
	warnings []redlock.Warning
	advice   []string
}

var (
	evicts = []redlock.Warning{redlock.WarnEviction}
	noInfo = []redlock.Warning{redlock.WarnNoInfo}

	findings = map[string]finding{
		rig.AzureCache.Name:            {warnings: evicts, advice: []string{hidesFailovers, noAcks, needsRoom, oneAddress}},
		rig.RedisSoftware.Name:         {warnings: evicts, advice: []string{hidesFailovers, noAcks, needsRoom, oneAddress}},
		rig.Dragonfly.Name:             {advice: []string{hidesFailovers, oneAddress}},
		rig.Garnet.Name:                {advice: []string{hidesEvictions}},
		rig.Envoy.Name:                 {advice: []string{hidesFailovers, noAcks, oneAddress}},
		rig.KeyDBActiveReplica.Name:    {refusal: "it is an active replica"},
		rig.ElastiCacheServerless.Name: {refusal: "does not name its process", warnings: append(evicts, noInfo...)},
		rig.Kvrocks.Name:               {refusal: "does not name its process", warnings: noInfo},
		rig.Upstash.Name:               {refusal: "does not name its process", warnings: noInfo},
		rig.EnvoyWithoutInfo.Name:      {refusal: "denies INFO", warnings: noInfo},
	}
)

func hostedServices(t *testing.T) {
	for _, service := range rig.Services {
		t.Run(service.Name, func(t *testing.T) {
			t.Parallel()
			require.Contains(t, findings, service.Name)
			front, _ := rig.StartService(t, service)
			findings[service.Name].check(t, []string{front.Addr()})
		})
	}
}

func (want finding) check(t *testing.T, nodes []string) {
	horizon := redlock.WithHorizon(3 * time.Second)
	health := agreed(t, open(t, nodes, horizon))
	n := health.Nodes[0]
	assert.Equal(t, want.warnings, n.Warnings)
	output := doctor(t, want.exitCode(), nodes)
	for _, sentence := range want.advice {
		assert.Contains(t, advice(health), sentence)
		assert.Contains(t, output, sentence)
	}
	if want.refusal == "" {
		assert.NoError(t, n.Refusal)
		if slices.Contains(want.advice, noAcks) {
			assert.NotContains(t, output, "--replica-acks", "advice that cannot be followed")
		}
		return
	}
	assert.ErrorContains(t, n.Refusal, want.refusal)
	assert.Contains(t, output, want.refusal)

	// The command names just those settings that lift the refusal, and Health then tells their price.
	assert.Contains(t, output, "--best-effort")
	health = agreed(t, open(t, nodes, redlock.WithDefaults(redlock.WithBestEffort())))
	assert.Equal(t, 1, health.Voters)
	assert.Contains(t, advice(health), "can admit a second holder")

	health = agreed(t, open(t, nodes, horizon, redlock.WithRestartRule(redlock.RestartOff)))
	if health.Voters == 0 {
		assert.NotContains(t, output, "--restart-rule off")
		return
	}
	assert.Contains(t, output, "--restart-rule off")
	assert.Contains(t, advice(health), "would not show a failover or an eviction either")
}

func (want finding) exitCode() int {
	switch {
	case want.refusal != "":
		return exitNoQuorum
	case want.warnings != nil:
		return exitUnsafe
	default:
		return 0
	}
}
