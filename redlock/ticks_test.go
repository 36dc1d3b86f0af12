package redlock_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

var noon = time.Date(2026, 5, 6, 12, 0, 0, 0, time.UTC)

func tickDone(t *testing.T, c *redlock.Client, name string, tick time.Time) bool {
	t.Helper()
	done, err := c.TickDone(t.Context(), name, tick)
	require.NoError(t, err)
	return done
}

func TestARecordedTickIsDoneForEveryClientForAWeek(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		a, b := client(), client()
		assert.False(t, tickDone(t, b, "report", noon))
		require.NoError(t, a.RecordTick(t.Context(), "report", noon))
		require.NoError(t, a.RecordTick(t.Context(), "report", noon), "again")
		assert.True(t, tickDone(t, b, "report", noon.In(time.FixedZone("east", 3600))))
		assert.False(t, tickDone(t, b, "report", noon.Add(time.Millisecond)))
		assert.False(t, tickDone(t, b, "backup", noon))

		require.NoError(t, a.Close())
		require.NoError(t, b.Close())
		time.Sleep(8*24*time.Hour - time.Minute)
		c := client()
		assert.True(t, tickDone(t, c, "report", noon))
		time.Sleep(2 * time.Minute)
		assert.False(t, tickDone(t, c, "report", noon))
	})
}

func TestTicksNeedAMajorityAndAnOpenClient(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		nodes := redlocktest.New(t, 3)
		c := nodes.Client(t)
		nodes.Stop(0)
		require.NoError(t, c.RecordTick(t.Context(), "report", noon))
		assert.True(t, tickDone(t, c, "report", noon))

		nodes.Stop(1)
		_, err := c.TickDone(t.Context(), "backup", noon)
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
		assert.ErrorIs(t, c.RecordTick(t.Context(), "backup", noon), redlock.ErrNoQuorum)

		require.NoError(t, c.Close())
		_, err = c.TickDone(t.Context(), "backup", noon)
		assert.ErrorIs(t, err, redlock.ErrClosed)
		assert.ErrorIs(t, c.RecordTick(t.Context(), "backup", noon), redlock.ErrClosed)
	})
}

func TestBadTicksAreRefused(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client()
		refused := func(cause, name string, tick time.Time) {
			done, lookUp := c.TickDone(t.Context(), name, tick)
			assert.False(t, done)
			for _, err := range []error{lookUp, c.RecordTick(t.Context(), name, tick)} {
				assert.ErrorIs(t, err, redlock.ErrInvalid)
				assert.ErrorContains(t, err, cause)
			}
		}
		refused("name is empty", "", noon)
		refused("reserved", "a~redlock", noon)
		refused("tick is zero", "report", time.Time{})
		refused("milliseconds", "report", noon.Add(time.Microsecond))
		assert.False(t, tickDone(t, c, "report", noon))
	})
}
