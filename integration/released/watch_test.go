//go:build unix

package released

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock/election"
)

func TestWatchFollowsLeadersOfBothVersions(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	follower := rig.Open(t, nodes.Addrs())
	for _, v := range []version{released, today, released} {
		p := start(t, v, nodes.Addrs())
		term := number(t, p.must(t, "lead", "throne", "label="+string(v), "ttl="+shortTTL.String()))
		var states []election.State
		ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
		for state := range election.Watch(ctx, follower, "throne") {
			if states = append(states, state); len(states) == 2 {
				break
			}
			p.kill()
		}
		cancel()
		assert.Equal(t, []election.State{{Label: string(v), Term: term}, {}}, states)
	}
}
