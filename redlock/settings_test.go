package redlock_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

func TestSettingsPutACallsOptionsOverTheDefaults(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(redlock.WithDefaults(redlock.WithLabel("web-1")))
		got, err := c.Settings("a")
		require.NoError(t, err)
		assert.Equal(t, redlock.Settings{
			Kind: redlock.KindExclusive, TTL: 10 * time.Second, MaxWait: -1, MaxWaiters: 10_000, Renewal: true, Label: "web-1",
		}, got)

		require.NoError(t, c.Close(), "the nodes are not needed")
		got, err = c.Settings("a", nil, redlock.WithTTL(time.Second+time.Microsecond), redlock.WithMinHold(2*time.Second),
			redlock.WithMaxHold(3*time.Second), redlock.WithMaxWait(4*time.Second), redlock.WithMaxWaiters(5),
			redlock.WithoutRenewal(), redlock.WithReentry(), redlock.WithLabel("web-2"))
		require.NoError(t, err)
		assert.Equal(t, redlock.Settings{
			Kind: redlock.KindExclusive, TTL: time.Second, MinHold: 2 * time.Second, MaxHold: 3 * time.Second,
			MaxWait: 4 * time.Second, MaxWaiters: 5, Reentry: true, Label: "web-2",
		}, got)
	})
}

func TestSettingsGiveTheReasonThatLockWould(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(redlock.WithDefaults(redlock.WithShared()))
		for name, option := range map[string]redlock.LockOption{
			"": nil, "a~redlock": nil, "no unit": redlock.WithTTL(30), "against a default": redlock.WithPermits(2),
		} {
			got, err := c.Settings(name, option)
			require.ErrorIs(t, err, redlock.ErrInvalid)
			assert.NotErrorIs(t, err, redlock.ErrNotAcquired)
			assert.Zero(t, got)
			_, refusal := c.Lock(t.Context(), name, option)
			assert.EqualError(t, refusal, "redlock: lock not acquired: "+err.Error())
		}
	})
}

func TestWithExclusiveUndoesOnlyWhatCameBeforeIt(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		for name, preset := range map[string]redlock.LockOption{"readers": redlock.WithShared(), "permits": redlock.WithPermits(2)} {
			c := client(redlock.WithDefaults(preset))
			expect := func(kind redlock.Kind, permits int, opts ...redlock.LockOption) {
				got, err := c.Settings(name, opts...)
				require.NoError(t, err)
				assert.Equal(t, kind, got.Kind)
				assert.Equal(t, permits, got.Permits)
			}
			expect(redlock.KindExclusive, 0, redlock.WithExclusive())
			expect(redlock.KindExclusive, 0, redlock.WithShared(), redlock.WithPermits(-1), redlock.WithExclusive())
			expect(redlock.KindShared, 0, redlock.WithExclusive(), redlock.WithShared())
			expect(redlock.KindPermit, 3, redlock.WithExclusive(), redlock.WithPermits(3))

			hold(t, c, name, redlock.WithExclusive())
			assertTaken(t, c, name)
			assertTaken(t, c, name, redlock.WithExclusive())
		}
	})
}

func TestWithRenewalUndoesADefault(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(redlock.WithDefaults(redlock.WithoutRenewal()))
		renewed, left := hold(t, c, "a", redlock.WithRenewal()), hold(t, c, "b")
		time.Sleep(15 * time.Second)
		assert.NoError(t, renewed.Context().Err())
		assert.Error(t, left.Context().Err())
	})
}

func TestWithoutMaxWaitUndoesADefault(t *testing.T) {
	bubble(t, func(t *testing.T, client func(...redlock.Option) *redlock.Client) {
		c := client(redlock.WithDefaults(redlock.WithMaxWait(time.Second)))
		hold(t, client(), "a", redlock.WithoutRenewal())
		assertTaken(t, c, "a", redlock.WithoutMaxWait())
		_, err := c.Lock(t.Context(), "a")
		require.ErrorIs(t, err, redlock.ErrTaken)
		_, err = c.Lock(t.Context(), "a", redlock.WithoutMaxWait())
		assert.NoError(t, err)
	})
}
