package check_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ms = time.Millisecond

type (
	hold  = history.Hold
	holds = []history.Hold
	rules = []check.Rule
	edit  = func(*hold)
)

// held is a hold on "a", in milliseconds, that was unlocked with validity to spare.
func held(id string, from, to time.Duration, edits ...edit) hold {
	h := hold{
		ID: id, Workload: "load", Names: []string{"a"},
		Called: (from - 1) * ms, Granted: from * ms, Live: from * ms, Ended: to * ms, Until: (to + 500) * ms,
	}
	for _, e := range edits {
		e(&h)
	}
	return h
}

func span(from, to time.Duration) history.Span { return history.Span{From: from * ms, To: to * ms} }

func token(n int64, from, to time.Duration) edit {
	return func(h *hold) { h.Token, h.Fence = n, span(from, to) }
}
func until(t time.Duration) edit { return func(h *hold) { h.Until = t * ms } }
func live(t time.Duration) edit  { return func(h *hold) { h.Live = t * ms } }
func on(names ...string) edit    { return func(h *hold) { h.Names = names } }
func resumes(id string) edit     { return func(h *hold) { h.Resumes = id } }
func shared(h *hold)             { h.Shared = true }

func broken(h history.History, invariants ...check.Invariant) (found rules) {
	h.TTL = time.Second
	for _, v := range check.History(&h, map[string][]check.Invariant{"load": invariants}).Violations {
		found = append(found, v.Rule)
	}
	slices.Sort(found)
	return found
}

func TestInvariants(t *testing.T) {
	one, overlap := check.AtMost(1), rules{check.Overlap}
	for name, c := range map[string]struct {
		invariant check.Invariant
		holds     holds
		want      rules
	}{
		"in turn":                   {one, holds{held("x", 10, 20), held("y", 20, 30)}, nil},
		"two holders":               {one, holds{held("x", 10, 21), held("y", 20, 30)}, overlap},
		"two inside a long one":     {one, holds{held("x", 10, 90), held("y", 20, 30), held("z", 40, 50)}, rules{check.Overlap, check.Overlap}},
		"other names":               {one, holds{held("x", 10, 30), held("y", 20, 40, on("b"))}, nil},
		"one name of several":       {one, holds{held("x", 10, 30, on("a", "b")), held("y", 20, 40, on("b", "c"))}, overlap},
		"before a dead one's end":   {one, holds{held("x", 10, 0, until(100)), held("y", 90, 200)}, overlap},
		"after a dead one's end":    {one, holds{held("x", 10, 0, until(100)), held("y", 110, 200)}, nil},
		"stopped past its validity": {one, holds{held("x", 10, 900, until(100)), held("y", 110, 200)}, nil},
		"stopped before it looked":  {one, holds{held("y", 110, 200), held("x", 150, 151, until(0), live(0))}, nil},
		"told late":                 {one, holds{held("x", 10, 900, until(100), live(105)), held("y", 110, 200)}, rules{check.Overdue}},
		"told after its successor":  {one, holds{held("x", 10, 900, until(100), live(120)), held("y", 110, 200)}, rules{check.NotTold, check.Overdue}},
		"all permits":               {check.AtMost(2), holds{held("x", 10, 50), held("y", 20, 30), held("z", 30, 50)}, nil},
		"a permit too many":         {check.AtMost(2), holds{held("x", 10, 50), held("y", 20, 50), held("z", 30, 50)}, overlap},
		"readers":                   {check.ReadersOrWriter(), holds{held("x", 10, 50, shared), held("y", 20, 50, shared), held("z", 50, 60)}, nil},
		"a writer joins a reader":   {check.ReadersOrWriter(), holds{held("x", 10, 50, shared), held("y", 20, 50)}, overlap},
		"a reader joins a writer":   {check.ReadersOrWriter(), holds{held("x", 10, 50), held("y", 20, 50, shared)}, overlap},
		"after the minimum hold":    {check.Spaced(100 * ms), holds{held("x", 10, 20), held("y", 110, 120)}, nil},
		"within the minimum hold":   {check.Spaced(100 * ms), holds{held("x", 10, 20), held("y", 90, 120)}, rules{check.ShortHold}},
		"handed over":               {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40, resumes("x"))}, nil},
		"handed on again":           {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40, resumes("x")), held("z", 50, 60, resumes("y"))}, nil},
		"resumed twice":             {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40, resumes("x")), held("z", 50, 60, resumes("x"))}, rules{check.BadHandOver}},
		"a stranger in a hand-over": {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40), held("z", 50, 60, resumes("x"))}, rules{check.BadHandOver}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, broken(history.History{Holds: c.holds}, c.invariant))
		})
	}
}

func TestOnlyABrokenAssumptionExcuses(t *testing.T) {
	with := func(f history.Fault, edits ...edit) rules {
		return broken(history.History{
			Holds:  holds{held("x", 1900, 2100, token(5, 1900, 1910)), held("y", 2000, 2200, edits...)},
			Faults: []history.Fault{f},
		}, check.AtMost(1))
	}
	expiry := func(at time.Duration) history.Fault {
		return history.Fault{Span: span(at, at+5), BreaksAssumptions: true}
	}
	require.Empty(t, with(expiry(1950)))
	require.Equal(t, rules{check.Overlap}, with(history.Fault{Span: span(1950, 1955)}), "an ordinary fault")
	require.Equal(t, rules{check.Overlap}, with(expiry(990)), "more than a TTL before")
	require.Equal(t, rules{check.Overlap}, with(expiry(2001)), "afterwards")
	require.Equal(t, rules{check.TokenOrder}, with(expiry(1950), token(4, 2000, 2010)), "tokens are never excused")
}

func TestTokens(t *testing.T) {
	got := func(tokens ...edit) rules {
		var h history.History
		for _, e := range tokens {
			h.Holds = append(h.Holds, held("x", 1, 100, e))
		}
		return broken(h)
	}
	bad := rules{check.TokenOrder}
	require.Empty(t, got(token(1, 10, 20), token(2, 30, 40)))
	require.Empty(t, got(token(2, 10, 35), token(1, 30, 40)), "concurrent calls take either order")
	require.Equal(t, bad, got(token(2, 10, 20), token(1, 30, 40)))
	require.Equal(t, bad, got(token(2, 10, 20), token(2, 30, 40)))
	require.Equal(t, bad, got(token(2, 10, 35), token(2, 30, 40)), "concurrent calls must differ")
	require.Equal(t, bad, got(token(9, 5, 90), token(2, 10, 20), token(1, 30, 40)), "inside a slow call")
}

func TestWrites(t *testing.T) {
	write := func(id string, at time.Duration, accepted bool) history.Write {
		return history.Write{Hold: id, Name: "a", At: at * ms, Accepted: accepted}
	}
	after := func(last history.Write) rules {
		return broken(history.History{
			Holds:  holds{held("old", 10, 900, until(100), token(1, 10, 20)), held("new", 110, 200, token(2, 110, 120))},
			Writes: []history.Write{write("old", 30, true), write("new", 130, true), last},
		})
	}
	require.Empty(t, after(write("old", 140, false)))
	require.Empty(t, after(write("new", 140, true)))
	require.Equal(t, rules{check.StaleWrite}, after(write("old", 140, true)))
	require.Equal(t, rules{check.RefusedWrite}, after(write("new", 140, false)))
}

func TestProgress(t *testing.T) {
	given := func(h hold, healed bool, workloads ...string) rules {
		return broken(history.History{Holds: holds{h}, Demands: []history.Demand{{Span: span(100, 200), Workloads: workloads, Healed: healed}}})
	}
	good, stalled := held("x", 110, 300, token(1, 110, 120)), rules{check.Stalled}
	require.Empty(t, given(good, false, "load"))
	require.Equal(t, stalled, given(good, false, "load", "other"))
	require.Equal(t, rules{check.NoRecovery}, given(good, true, "other"))
	require.Equal(t, stalled, given(held("x", 110, 150), false, "load"), "no token")
	require.Equal(t, stalled, given(held("x", 90, 150, token(1, 110, 120)), false, "load"), "granted before")
	require.Equal(t, stalled, given(held("x", 110, 300, token(1, 110, 210)), false, "load"), "token too late")
}

func TestLeftovers(t *testing.T) {
	left := func(k history.Key) rules { return broken(history.History{Keys: []history.Key{k}}) }
	const mark = "a{a}:fence~redlock"
	require.Empty(t, left(history.Key{Name: "a", Life: 900 * ms}))
	require.Empty(t, left(history.Key{Name: mark, Life: time.Minute, Settled: true}))
	for _, k := range []history.Key{
		{Name: "a", Life: ms, Settled: true},
		{Name: "a", Life: 2 * time.Second},
		{Name: "a{a}:holders~redlock", Life: ms, Settled: true},
		{Name: "a", Life: -1},
		{Name: mark, Life: -1},
		{Name: mark, Life: time.Hour},
	} {
		require.Equal(t, rules{check.Leftover}, left(k), "%+v", k)
	}
}
