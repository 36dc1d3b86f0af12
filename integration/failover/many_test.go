//go:build failovers

package failover_test

import (
	"testing"

	"github.com/goredlock/go-redlock/integration/internal/campaign"
	"github.com/goredlock/go-redlock/integration/internal/rig"
)

func TestManyFailoversOfASentinelGroup(t *testing.T) {
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{UsualPace: true})
	campaign.Run(t, group, sentinelLockers(t, group, 4), campaign.Count(t))
}
