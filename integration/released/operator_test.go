//go:build unix

package released

import (
	"sync"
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
	}, pair{oldest, today})
}

func TestTheReleasesForcedReleaseTellsTodaysHolder(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	holder, operator := start(t, today, nodes.Addrs()), start(t, released, nodes.Addrs())
	var stuck, next []hold
	for _, k := range kinds {
		stuck = append(stuck, holder.take(t, k, k.title, "label=stuck", "ttl=4s"))
		operator.force(t, k.title, "stuck")
		next = append(next, operator.await(t, writer, k.title))
	}
	for i, h := range stuck {
		holder.fails(t, "forced", "ended", h.id)
		holder.fails(t, "lost", "unlock", h.id)
		next[i].renew(t)
	}
}

// The release's values do not say how long their holder relies on a node, so that is taken
// to be as long as the key lasts.
func TestAForcedReleaseKeepsTheNameClosedForTheRestOfTheReleasesKey(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	// The horizon is shorter than the keys, so it cannot be what keeps the names closed.
	holder, operator := start(t, released, nodes.Addrs()), start(t, today, nodes.Addrs(), "-horizon=2s")
	rivals := []*process{operator, start(t, released, nodes.Addrs())}
	var stuck []hold
	for _, k := range kinds {
		holder.take(t, k, "long-"+k.title, "label=stuck")
		operator.force(t, "long-"+k.title, "stuck")
		for _, rival := range rivals {
			rival.refused(t, writer, "long-"+k.title)
		}
		if holds := operator.inspect(t, "long-"+k.title).Holds; assert.Len(t, holds, 1) {
			assert.Equal(t, redlock.KindReserved, holds[0].Kind)
			assert.InDelta(t, time.Minute, holds[0].Remaining, float64(rig.Patience))
		}

		stuck = append(stuck, holder.take(t, k, k.title, "label=stuck", "ttl=4s"))
		operator.force(t, k.title, "stuck")
	}

	var waiters sync.WaitGroup
	defer waiters.Wait()
	for i, h := range stuck {
		until := h.until(t)
		waiters.Go(func() {
			r := rivals[i%2].call(writer.command(h.name)...)
			assert.True(t, r.ok(), r)
			assert.Negative(t, time.Until(until), "%s was granted within its old holder's validity", h.name)
		})
	}
	for _, h := range stuck {
		holder.fails(t, "forced", "ended", h.id)
	}
}
