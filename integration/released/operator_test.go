//go:build unix

package released

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestInspectAndListShowTheOtherVersionsHold(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		for _, k := range kinds {
			h := a.take(t, k, k.title, "label=web:1")
			status := b.inspect(t, k.title)
			assert.Equal(t, redlock.StateHeld, status.State)
			require.Len(t, status.Holds, 1)
			assert.Equal(t, k.shown, status.Holds[0].Kind)
			assert.Equal(t, "web:1", status.Holds[0].Label)
			assert.Equal(t, a.inspect(t, k.title).Holds[0].ID, status.Holds[0].ID)
			assert.InDelta(t, time.Minute, status.Holds[0].Remaining, float64(rig.Patience))

			names := k.title
			if k == several {
				names += "," + k.title + "-too"
			}
			assert.Equal(t, names, b.must(t, "list", k.title), "a side key is no lock")
			release(t, h)
			assert.Equal(t, redlock.StateFree, b.inspect(t, k.title).State)
		}

		release(t, a.take(t, writer, "resting", "minhold=1m"))
		holds := b.inspect(t, "resting").Holds
		require.Len(t, holds, 1)
		assert.Equal(t, redlock.KindReserved, holds[0].Kind)
	})
}

func TestForceReleaseEndsTheOtherVersionsHold(t *testing.T) {
	bothWays(t, func(t *testing.T, _ rig.Set, a, b *process) {
		for _, k := range kinds {
			stuck := a.take(t, k, k.title, "label=stuck")
			b.force(t, k.title, "stuck")
			next := b.await(t, writer, k.title)
			a.fails(t, "forced", "extend", stuck.id)
			a.fails(t, "lost", "unlock", stuck.id)
			next.renew(t)
		}
	})
}
