package recipes_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
)

func tick(n int) time.Time { return time.Date(2026, 5, 6, 0, n, 0, 0, time.UTC) }

// fire fires a tick, and checks its outcome against whether the work ran.
func (p *process) fire(want job.Outcome, o order) {
	p.t.Helper()
	o.Recipe = once
	r := p.do(o)
	assert.Equal(p.t, want, r.Outcome)
	assert.Equal(p.t, want == job.Ran, len(r.Runs) == 1)
}

// awaitFree waits for releases to reach the nodes beyond the majority that Unlock waits for.
func awaitFree(t *testing.T, nodes rig.Set) {
	t.Helper()
	for _, n := range nodes {
		rig.Eventually(t, "the lock to be free", func() bool { return n.Get(name) == "" })
	}
}

func TestEachTickRunsOnOneInstance(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 5)
	fleet, laggard := startFleet(t, nodes, 4), start(t, nodes)
	const ticks = 30
	// The nodes stay young throughout. They come of age one by one, and three cannot vote meanwhile.
	policy := job.Policy{TTL: job.Duration(longTTL)}
	for n := range ticks {
		if n == ticks/2 {
			nodes[:2].Kill()
		}
		for i, p := range fleet {
			local := tick(n).In(time.FixedZone("", i*5*3600-8*3600)).Add(time.Duration(i-1) * time.Second)
			p.send(order{Recipe: once, Tick: job.Tick(local, time.Minute, local.Location()), Policy: policy})
		}
		var runs []run
		var outcomes []job.Outcome
		for _, p := range fleet {
			r := p.next()
			require.Empty(t, r.Err)
			runs, outcomes = append(runs, r.Runs...), append(outcomes, r.Outcome)
		}
		require.Len(t, runs, 1, "tick %d: %v", n, outcomes)
		assert.Subset(t, []job.Outcome{job.Ran, job.Busy, job.AlreadyDone}, outcomes)
		awaitFree(t, nodes[2:])
	}
	for n := range ticks {
		laggard.fire(job.AlreadyDone, order{Tick: tick(n)})
	}
}

func TestARunThatOutlastsItsTTLIsNotOverlapped(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	slow, other := start(t, nodes), start(t, nodes)
	policy := job.Policy{TTL: job.Duration(2 * time.Second)}
	require.True(t, slow.do(order{Recipe: once, Work: block, Tick: tick(0), Policy: policy}).Blocked)
	for n := range 4 {
		time.Sleep(700 * ms)
		other.fire(job.Busy, order{Tick: tick(n), Policy: policy})
	}
	assert.Empty(t, slow.unblock().Err)
	other.fire(job.AlreadyDone, order{Tick: tick(0), Policy: policy})
}

func TestARetryRunsAfterAFailureOrACrash(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	first, second := start(t, nodes), start(t, nodes)
	policy := job.Policy{TTL: job.Duration(2 * time.Second), MaxWait: job.WaitUpTo(rig.Patience)}
	first.send(order{Recipe: once, Work: fail, Tick: tick(0), Policy: policy})
	assert.Equal(t, "the work failed", first.next().Err)
	require.True(t, first.do(order{Recipe: once, Work: block, Tick: tick(0), Policy: policy}).Blocked)
	first.kill()
	second.fire(job.Ran, order{Tick: tick(0), Policy: policy})
	second.fire(job.AlreadyDone, order{Tick: tick(0), Policy: policy})
}

func TestASwitchedOffInstanceLeavesTheTickAndAnOutageIsAnError(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	off, on := start(t, nodes), start(t, nodes)
	o := order{Tick: tick(0)}
	o.Policy.Enabled.Set(false)
	off.fire(job.SwitchedOff, o)
	on.fire(job.Ran, order{Tick: tick(0)})

	nodes[:2].Kill()
	on.send(order{Recipe: once, Tick: tick(1)})
	r := on.next()
	assert.Contains(t, r.Err, redlock.ErrNoQuorum.Error())
	assert.Empty(t, r.Outcome)
	assert.Empty(t, r.Runs)
}

func TestTheRecordExpiresAndCountsIfAnyNodeHasIt(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	first, late := start(t, nodes), start(t, nodes)
	first.fire(job.Ran, order{Tick: tick(0)})
	awaitFree(t, nodes)
	for _, n := range nodes {
		rig.Eventually(t, "the two records alone to be left", func() bool { return len(n.Keys()) == 2 && n.Get(name) == "" })
		assert.InDelta(t, 8*24*time.Hour, n.TTL(name+"{"+name+"}:ticks~redlock"), float64(time.Minute))
		assert.InDelta(t, 40*24*time.Hour, n.TTL(name+"{"+name+"}:runs~redlock"), float64(time.Minute))
	}
	nodes[:1].Do("flushall")
	late.fire(job.AlreadyDone, order{Tick: tick(0)})
	rig.Eventually(t, "the reader to copy it", func() bool { return len(nodes[0].Keys()) > 0 })
	nodes[1:].Do("flushall")
	late.fire(job.AlreadyDone, order{Tick: tick(0)})
}

func TestADecoratedFunctionExcludesItselfAcrossProcesses(t *testing.T) {
	t.Parallel()
	nodes := rig.Start(t, 3)
	fleet := startFleet(t, nodes, 3)
	nodes[:1].Kill()
	assertDisjoint(t, saturate(t, fleet, order{Recipe: guard}, 20))

	fleet[0].do(order{Recipe: guard, Work: block})
	fleet[1].send(order{Recipe: guard, Policy: job.Policy{MaxWait: job.WaitUpTo(100 * ms)}})
	refused := fleet[1].next()
	assert.Contains(t, refused.Err, redlock.ErrTaken.Error())
	assert.Empty(t, refused.Result)
	assert.Equal(t, "had the lock", fleet[0].unblock().Result)
}
