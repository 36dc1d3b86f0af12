package scripts_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/scripts"
)

func TestANodeGivesANameToOneValue(t *testing.T) {
	bubble(t, func(s server) {
		s.take(exclusive("ours", "first"))
		s.take(exclusive("ours", "first")) // as after a lost reply
		require.NoError(s, s.store.Set("foreign", "theirs"))
		s.store.HSet("hash", "field", "theirs")
		for _, key := range []string{"ours", "foreign", "hash"} {
			for _, rival := range []scripts.Hold{exclusive(key, "second"), reader(key, 1), permit(key, 0, 1)} {
				assert.False(s, s.grants(scripts.Acquire{Hold: rival}), "%+v", rival)
			}
		}
		assert.Equal(s, "first", s.value("ours"))
		assert.Equal(s, "theirs", s.value("foreign"))

		time.Sleep(ttl + time.Millisecond)
		s.take(exclusive("ours", "second"))
	})
}

func TestARenewalNeitherCreatesNorShortensAKey(t *testing.T) {
	for _, hold := range []scripts.Hold{exclusive("a", "ours"), reader("a", 1), permit("a", 0, 1)} {
		bubble(t, func(s server) {
			assert.False(s, s.grants(scripts.Renew{hold}))
			require.Empty(s, s.store.Keys())

			s.take(hold)
			short := hold
			short.TTL = ttl / 10
			assert.True(s, s.grants(scripts.Renew{short}))
			assert.Equal(s, ttl, s.store.TTL("a").Truncate(time.Second))

			time.Sleep(ttl / 2)
			assert.True(s, s.grants(scripts.Renew{hold}))
			assert.Equal(s, ttl, s.store.TTL("a").Truncate(time.Second))
		})
	}
}

func TestHealingTakesNothingFromOthers(t *testing.T) {
	bubble(t, func(s server) {
		s.take(exclusive("held", "theirs"))
		s.take(reader("read", 1))
		s.take(permit("slots", 0, 1))
		rests := exclusive("rests", "theirs")
		s.take(rests)
		require.True(s, s.grants(scripts.Yield{Claim: rests.Claim, MinHoldLeft: time.Minute}))

		before := s.store.Dump()
		for _, hold := range []scripts.Hold{
			exclusive("held", "ours"), reader("held", 2), exclusive("read", "ours"), permit("slots", 0, 2), exclusive("rests", "ours"),
		} {
			assert.False(s, s.grants(scripts.Reclaim{Hold: hold}), "%+v", hold)
		}
		assert.Equal(s, before, s.store.Dump())

		for _, hold := range []scripts.Hold{exclusive("free", "ours"), reader("read", 2), permit("slots", 1, 2)} {
			assert.True(s, s.grants(scripts.Reclaim{Hold: hold}), "%+v", hold)
		}
	})
}

func TestAReleaseFreesOnlyItsOwnValue(t *testing.T) {
	bubble(t, func(s server) {
		ours, stale := exclusive("ours", "mine"), exclusive("taken", "mine")
		s.take(ours)
		s.take(exclusive("taken", "theirs"))

		assert.False(s, s.grants(scripts.Release{stale.Claim}))
		assert.False(s, s.grants(scripts.Yield{Claim: stale.Claim}))
		assert.Equal(s, []any{int64(1), int64(0)}, s.raw(scripts.Release{ours.Claim, stale.Claim}))
		assert.Equal(s, []string{"taken"}, s.store.Keys())
		assert.Equal(s, "theirs", s.value("taken"))
	})
}

// It fills enough slots for the group to keep a map of them.
func TestASlotHasOneHolder(t *testing.T) {
	bubble(t, func(s server) {
		for slot := range 12 {
			s.take(permit("a", slot, 1))
			assert.False(s, s.grants(scripts.Acquire{Hold: permit("a", slot, 2)}), "slot %d", slot)
		}
		require.True(s, s.grants(scripts.Yield{Claim: permit("a", 5, 1).Claim}))
		s.take(permit("a", 5, 2))
		assert.False(s, s.grants(scripts.Acquire{Hold: permit("a", 5, 3)}))
	})
}
