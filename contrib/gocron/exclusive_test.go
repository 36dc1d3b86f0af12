package redlockgocron_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	redlockgocron "github.com/goredlock/go-redlock/contrib/gocron"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

// forSharedKinds runs a test in virtual time, once for each option that admits several holders.
func forSharedKinds(t *testing.T, test func(*testing.T, *redlocktest.Nodes, redlock.LockOption)) {
	for name, kind := range map[string]redlock.LockOption{"shared": redlock.WithShared(), "permits": redlock.WithPermits(2)} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(t, redlocktest.New(t, 3), kind) })
		})
	}
}

func TestTheAdaptersAreExclusiveWhateverTheDefaults(t *testing.T) {
	forSharedKinds(t, func(t *testing.T, nodes *redlocktest.Nodes, kind redlock.LockOption) {
		a, b := nodes.Client(t, redlock.WithDefaults(kind)), nodes.Client(t, redlock.WithDefaults(kind))
		require.NoError(t, redlockgocron.NewElector(a, "scheduler").IsLeader(t.Context()))
		assert.ErrorIs(t, redlockgocron.NewElector(b, "scheduler").IsLeader(t.Context()), redlock.ErrTaken)

		_, err := must(redlockgocron.NewLocker(a, time.Second)).Lock(t.Context(), "report")
		require.NoError(t, err)
		_, err = must(redlockgocron.NewLocker(b, time.Second)).Lock(t.Context(), "report")
		assert.ErrorIs(t, err, redlock.ErrTaken)
	})
}

func TestTheAdaptersRefuseToShare(t *testing.T) {
	forSharedKinds(t, func(t *testing.T, nodes *redlocktest.Nodes, kind redlock.LockOption) {
		c := nodes.Client(t)
		// TryLock overrides the bad maximum wait, so that must not hide the kind.
		for _, other := range []redlock.LockOption{nil, redlock.WithMaxWait(-1), redlock.WithMinHold(time.Second)} {
			_, err := redlockgocron.NewLocker(c, time.Second, kind, other)
			assert.ErrorIs(t, err, redlock.ErrInvalid)

			elector := redlockgocron.NewElector(c, "scheduler", kind, other)
			err = elector.IsLeader(t.Context())
			assert.ErrorIs(t, err, redlock.ErrInvalid)
			assert.ErrorIs(t, err, redlock.ErrNotAcquired)
			assert.Error(t, elector.Context().Err())
		}
	})
}

func TestALockerNeedsAClient(t *testing.T) {
	_, err := redlockgocron.NewLocker(nil, time.Second)
	assert.ErrorIs(t, err, redlock.ErrInvalid)
}
