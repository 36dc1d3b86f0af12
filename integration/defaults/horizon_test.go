package defaults

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestALockOutlastsTheHorizon(t *testing.T) {
	sideBySide(t, cases{"without renewal": aLongTTLWithoutRenewal, "detached": aDetachedLock})
}

func aLongTTLWithoutRenewal(t *testing.T) {
	const ttl = 25 * time.Second
	nodes := rig.Start(t, 3)
	start := time.Now()
	held := mustLock(t, open(t, over(nodes, 5*time.Millisecond).Addrs()), name, redlock.WithTTL(ttl), redlock.WithoutRenewal())
	ended := make(chan time.Duration, 1)
	context.AfterFunc(held.Context(), func() { ended <- time.Since(start) })
	assert.LessOrEqual(t, time.Until(held.Until()), horizon)

	assertTold(t, held, ttl+noPause, open(t, nodes.Addrs()))

	assert.Greater(t, <-ended, ttl-time.Second, "the time for which it was held")
	assertPause(t, start, ttl+noPause)
}

func aDetachedLock(t *testing.T) {
	nodes := rig.Start(t, 3)
	first := open(t, nodes.Addrs())
	handle, err := mustLock(t, first, name, redlock.WithTTL(time.Minute)).Detach()
	require.NoError(t, err)
	require.NoError(t, first.Close())
	rival := open(t, nodes.Addrs())
	_, err = rival.Lock(t.Context(), name, redlock.WithMaxWait(horizon+noPause))
	require.ErrorIs(t, err, redlock.ErrTaken)

	held, err := open(t, nodes.Addrs()).Resume(t.Context(), handle)

	require.NoError(t, err)
	assertKept(t, held, restartPause, rival)
}
