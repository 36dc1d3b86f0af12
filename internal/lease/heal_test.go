package lease_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/scripts"
)

func TestAPartlyRefusedWinIsHealedSoon(t *testing.T) {
	bubble(t, func(f *fixture) {
		f.plant("a", "rival", 0, 1)
		l := f.hold(request())
		f.nodes[0].Miniredis().Del("a")
		time.Sleep(2 * lease.HealAfter)
		assert.Equal(f, 4, f.copies("a", l.Value()))
		assert.Equal(f, 1, f.copies("a", "rival"))

		time.Sleep(ttl)
		before := f.renewals.Load()
		time.Sleep(10 * ttl)
		assert.InDelta(f, 30, f.renewals.Load()-before, 1, "healing backs off to the watchdog's own pace")
	})
}

func TestALateHealLeavesALaterHoldersMinimumHoldAlone(t *testing.T) {
	bubble(t, func(f *fixture) {
		require.NoError(f, f.hold(paced(time.Minute)).Release(f.Context()))
		synctest.Wait()

		late := scripts.Reclaim{Hold: scripts.Hold{Claim: scripts.Claim{Key: "a", Value: "earlier"}, TTL: ttl}}
		reply, err := scripts.Parse(f.nodes[0].Client().Do(f.Context(), late.Command(true)...).Val())
		require.NoError(f, err)
		assert.Equal(f, scripts.Refused, reply.Status)
	})
}
