package defaults

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// kind is a way to hold the name, and the options of a rival that it keeps out.
type kind struct {
	names         []string
	holder, rival []redlock.LockOption
}

func TestOneHolderAfterAForcedRelease(t *testing.T) {
	type opts = []redlock.LockOption
	all := cases{}
	for title, k := range map[string]kind{
		"a lock":          {names: []string{name}},
		"a reader":        {names: []string{name}, holder: opts{redlock.WithShared()}},
		"a permit":        {names: []string{name}, holder: opts{redlock.WithPermits(2)}, rival: opts{redlock.WithPermits(2)}},
		"several names":   {names: []string{name, "another"}},
		"without renewal": {names: []string{name}, holder: opts{redlock.WithoutRenewal(), redlock.WithTTL(time.Hour)}},
	} {
		all[title+", healthy"] = k.healthy
		all[title+", dead"] = k.dead
	}
	sideBySide(t, all)
}

// force takes the lock and has an operator release it by force.
func (k kind) force(t *testing.T, holder, rival *redlock.Client) *redlock.Lock {
	t.Helper()
	held, err := holder.LockAll(t.Context(), k.names, append([]redlock.LockOption{redlock.WithMaxWait(horizon)}, k.holder...)...)
	require.NoError(t, err)
	status, err := rival.Inspect(t.Context(), name)
	require.NoError(t, err)
	require.Len(t, status.Holds, 1)
	if k.rival != nil {
		mustLock(t, rival, name) // the other permit
	}
	require.NoError(t, rival.ForceRelease(t.Context(), status.Holds[0]))
	return held
}

func (k kind) healthy(t *testing.T) {
	nodes := rig.Start(t, 1)
	holder, rival := open(t, over(nodes, time.Millisecond).Addrs()), open(t, nodes.Addrs(), k.rival...)
	held := k.force(t, holder, rival)

	// The holder unlocks when it is told, at its next renewal. That opens the name before the horizon would.
	start := time.Now()
	assert.ErrorIs(t, oneHolder(t, held, name, horizon, rival), redlock.ErrForced)
	assertPause(t, start, horizon/2+noPause)
}

func (k kind) dead(t *testing.T) {
	nodes := rig.Start(t, 1)
	links := nodes.Links()
	holder, rival := open(t, links.Addrs(), redlock.WithTTL(time.Hour)), open(t, nodes.Addrs(), k.rival...)
	held := k.force(t, holder, rival)

	links.Refuse()

	start := time.Now()
	assertTold(t, held, restartPause, rival)
	assertPause(t, start, restartPause)
}
