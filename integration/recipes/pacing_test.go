package recipes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestEightProcessesKeepThePace(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	fleet := startFleet(t, nodes, 8)
	o := order{Recipe: spaced, TTL: longTTL, MinHold: 200 * ms}
	runs := saturate(t, fleet, o, 1)
	nodes[:2].Kill()
	assertPaced(t, append(runs, saturate(t, fleet, o, 1)...), o.MinHold)
}

func TestUnlockDoesNotWaitAndAWaitThatRunsOutDoesNoWork(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	first := start(t, nodes)
	o := order{Recipe: spaced, TTL: longTTL, MinHold: time.Hour, MaxWait: 200 * ms}
	require.Len(t, first.do(o).Runs, 1)
	first.kill()

	second := start(t, nodes)
	second.send(o)
	r := second.next()
	assert.Contains(t, r.Err, redlock.ErrTaken.Error())
	assert.Empty(t, r.Runs)
}

func TestAMinimumHoldAboveTheTTLOutlivesItsProcess(t *testing.T) {
	t.Parallel()
	for what, w := range map[string]work{"unlocks and exits": "", "exits": exit, "is killed": block} {
		t.Run(what, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			first, second := start(t, nodes), start(t, nodes)
			o := order{Recipe: spaced, Work: w, TTL: time.Second, MinHold: 1500 * ms}
			first.send(o)
			runs := first.next().Runs
			first.kill()
			o.Work = ""
			second.send(o)
			runs = append(runs, second.next().Runs...)
			require.Len(t, runs, 2)
			assertPaced(t, runs, o.MinHold)
		})
	}
}

func TestPacedWaitersKeepTheirOrder(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	observer, holder, waiters := rig.Open(t, nodes.Addrs()), start(t, nodes), startFleet(t, nodes, 3)
	o := order{Recipe: spaced, Work: block, TTL: longTTL, MinHold: 200 * ms}
	holder.do(o)
	o.Work = ""
	for i, p := range waiters {
		p.send(o)
		awaitLine(t, observer, i+1)
	}
	runs := holder.unblock().Runs
	for i, p := range waiters {
		runs = append(runs, p.next().Runs...)
		require.Len(t, runs, i+2)
		assert.True(t, runs[i+1].Start.After(runs[i].Start), "waiter %d", i)
	}
	assertPaced(t, runs, o.MinHold)
}
