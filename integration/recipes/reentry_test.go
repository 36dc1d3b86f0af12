package recipes_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestSiblingsTakeTurnsAndOnlyTheOutermostReleaseFreesTheName(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	nested, rival := start(t, nodes), start(t, nodes)
	siblings := nested.do(order{Recipe: reenter, Work: block}).Runs
	require.Len(t, siblings, 4+1, "the siblings, and then the outer work")
	assertDisjoint(t, siblings)

	rival.send(order{Recipe: spaced, MaxWait: 100 * ms})
	assert.Contains(t, rival.next().Err, redlock.ErrTaken.Error())

	last := nested.unblock()
	assert.Contains(t, last.Err, redlock.ErrDeadlock.Error(), "the call without the option")
	assert.Len(t, last.Runs, 1, "the outer work alone")
	assert.Len(t, rival.do(order{Recipe: spaced, MaxWait: rig.Patience / 2}).Runs, 1)
}
