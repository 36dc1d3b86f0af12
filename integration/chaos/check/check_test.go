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

const ms, horizon = time.Millisecond, 10 * time.Second

type (
	hold  = history.Hold
	holds = []history.Hold
	rules = []check.Rule
	edit  = func(*hold)
)

// held is a hold on "a", in milliseconds, that was unlocked with validity to spare.
func held(id string, from, to time.Duration, edits ...edit) hold {
	h := hold{
		ID: id, Workload: "load", Names: []string{"a"}, TTL: time.Second,
		Client: &history.Client{ID: id, Worker: int(id[0]), Version: history.Today, Nodes: []int{0, 1, 2, 3, 4}},
		Called: (from - 1) * ms, Granted: from * ms, Live: from * ms, Ended: to * ms, Until: (to + 500) * ms,
	}
	for _, e := range edits {
		e(&h)
	}
	return h
}

func span(from, to time.Duration) history.Span { return history.Span{From: from * ms, To: to * ms} }

func token(n int64, from, to time.Duration) edit {
	return func(h *hold) { h.Token, h.Fence, h.Ready = n, span(from, to), to*ms }
}
func until(t time.Duration) edit       { return func(h *hold) { h.Until = t * ms } }
func live(t time.Duration) edit        { return func(h *hold) { h.Live = t * ms } }
func on(names ...string) edit          { return func(h *hold) { h.Names = names } }
func resumes(id string) edit           { return func(h *hold) { h.Resumes = id } }
func called(t time.Duration) edit      { return func(h *hold) { h.Called = t * ms } }
func tick(n int64, recorded bool) edit { return func(h *hold) { h.Tick, h.Recorded = n, recorded } }
func lost(h *hold)                     { h.Lost = "its validity ran out" }
func shared(h *hold)                   { h.Shared = true }

func broken(h history.History, invariants ...check.Invariant) (found rules) {
	h.Horizon = horizon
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
		"in turn":                    {one, holds{held("x", 10, 20), held("y", 20, 30)}, nil},
		"two holders":                {one, holds{held("x", 10, 21), held("y", 20, 30)}, overlap},
		"two inside a long one":      {one, holds{held("x", 10, 90), held("y", 20, 30), held("z", 40, 50)}, rules{check.Overlap, check.Overlap}},
		"other names":                {one, holds{held("x", 10, 30), held("y", 20, 40, on("b"))}, nil},
		"one name of several":        {one, holds{held("x", 10, 30, on("a", "b")), held("y", 20, 40, on("b", "c"))}, overlap},
		"before a dead one's end":    {one, holds{held("x", 10, 0, until(100)), held("y", 90, 200)}, overlap},
		"after a dead one's end":     {one, holds{held("x", 10, 0, until(100)), held("y", 110, 200)}, nil},
		"stopped past its validity":  {one, holds{held("x", 10, 900, until(100)), held("y", 110, 200)}, nil},
		"stopped before it looked":   {one, holds{held("y", 110, 200), held("x", 150, 151, until(0), live(0))}, nil},
		"told late":                  {one, holds{held("x", 10, 900, until(100), live(105)), held("y", 110, 200)}, rules{check.Overdue}},
		"told after its successor":   {one, holds{held("x", 10, 900, until(100), live(120)), held("y", 110, 200)}, rules{check.NotTold, check.Overdue}},
		"all permits":                {check.AtMost(2), holds{held("x", 10, 50), held("y", 20, 30), held("z", 30, 50)}, nil},
		"a permit too many":          {check.AtMost(2), holds{held("x", 10, 50), held("y", 20, 50), held("z", 30, 50)}, overlap},
		"readers":                    {check.ReadersOrWriter(), holds{held("x", 10, 50, shared), held("y", 20, 50, shared), held("z", 50, 60)}, nil},
		"a writer joins a reader":    {check.ReadersOrWriter(), holds{held("x", 10, 50, shared), held("y", 20, 50)}, overlap},
		"a reader joins a writer":    {check.ReadersOrWriter(), holds{held("x", 10, 50), held("y", 20, 50, shared)}, overlap},
		"after the minimum hold":     {check.Spaced(100 * ms), holds{held("x", 10, 20), held("y", 110, 120)}, nil},
		"within the minimum hold":    {check.Spaced(100 * ms), holds{held("x", 10, 20), held("y", 90, 120)}, rules{check.ShortHold}},
		"handed over":                {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40, resumes("x"))}, nil},
		"handed on again":            {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40, resumes("x")), held("z", 50, 60, resumes("y"))}, nil},
		"resumed twice":              {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40, resumes("x")), held("z", 50, 60, resumes("x"))}, rules{check.BadHandOver}},
		"a tick each":                {check.EachTickOnce(), holds{held("x", 10, 20, tick(1, true)), held("y", 30, 40, tick(2, true))}, nil},
		"a tick twice":               {check.EachTickOnce(), holds{held("x", 10, 20, tick(1, true)), held("y", 30, 40, tick(1, true))}, rules{check.RanTwice}},
		"a tick that failed, again":  {check.EachTickOnce(), holds{held("x", 10, 20, tick(1, false)), held("y", 30, 40, tick(1, true))}, nil},
		"promised the drift too":     {one, holds{held("x", 10, 20, func(h *hold) { h.Ahead = 995 * ms })}, rules{check.Overpromise}},
		"promised the horizon":       {one, holds{held("x", 10, 20, func(h *hold) { h.TTL, h.Ahead = time.Minute, 9890*ms })}, nil},
		"promised beyond it":         {one, holds{held("x", 10, 20, func(h *hold) { h.TTL, h.Ahead = time.Minute, horizon })}, rules{check.Overpromise}},
		"granted after its validity": {one, holds{held("x", 900, 901, until(0), live(0), func(h *hold) { h.FirstUntil = 100 * ms })}, rules{check.LateGrant}},
		"a stranger in a hand-over":  {check.HandedOver(), holds{held("x", 10, 20), held("y", 30, 40), held("z", 50, 60, resumes("x"))}, rules{check.BadHandOver}},
	} {
		t.Run(name, func(t *testing.T) {
			require.Equal(t, c.want, broken(history.History{Holds: c.holds}, c.invariant))
		})
	}
}

func TestTokens(t *testing.T) {
	got := func(tokens ...edit) rules {
		var h history.History
		for _, e := range tokens {
			h.Holds = append(h.Holds, held("x", 1, 100, e, shared))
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

func TestTokensFollowTheHolders(t *testing.T) {
	// Both leaders campaign from the start, so their calls allow either order.
	terms := func(first, second int64) rules {
		return broken(history.History{Holds: holds{
			held("x", 10, 20, called(1), token(first, 1, 10)), held("y", 30, 40, called(1), token(second, 1, 30)),
		}})
	}
	require.Empty(t, terms(1, 2))
	require.Equal(t, rules{check.HolderOrder}, terms(2, 1))
}

func TestALimit(t *testing.T) {
	admit := func(n int, every time.Duration) rules {
		var h history.History
		for i := range time.Duration(n) {
			h.Holds = append(h.Holds, held("x", 1+i*every, 1+i*every))
		}
		return slices.Compact(broken(h, check.Paced(20*ms, 50)))
	}
	require.Empty(t, admit(1000, 20))
	require.Empty(t, admit(50, 0), "a burst")
	require.Equal(t, rules{check.OverLimit}, admit(100, 0), "two bursts")
	require.Equal(t, rules{check.OverLimit}, admit(1000, 18), "a tenth too fast")
}

func TestEachLossNeedsAReason(t *testing.T) {
	given := func(u history.Upsets) rules {
		return broken(history.History{Holds: holds{held("x", 1000, 3000, lost)}, Upsets: u})
	}
	fault := func(f history.Fault) rules { f.Kind = "any"; return given(history.Upsets{Faults: []history.Fault{f}}) }
	stalls := func(n time.Duration, server bool, index int) rules {
		var u history.Upsets
		for i := range n {
			u.Stalls = append(u.Stalls, history.Stall{Span: span(2100+100*i, 2150+100*i), Server: server, Index: index})
		}
		return given(u)
	}
	unexplained, near := rules{check.UnexplainedLoss}, span(2100, 2200)
	require.Empty(t, fault(history.Fault{Span: near}))
	require.Empty(t, fault(history.Fault{Span: near, Workers: []int{'x'}, Names: history.Names{"a": true}}))
	require.Empty(t, stalls(4, false, 'x'))
	require.Empty(t, stalls(4, true, 0))
	require.Equal(t, unexplained, given(history.Upsets{}))
	require.Equal(t, unexplained, fault(history.Fault{Span: span(1000, 1900)}), "more than a TTL before")
	require.Equal(t, unexplained, fault(history.Fault{Span: span(3001, 3100)}), "afterwards")
	require.Equal(t, unexplained, fault(history.Fault{Span: near, Harmless: true}))
	require.Equal(t, unexplained, fault(history.Fault{Span: near, Workers: []int{'y'}}), "another worker")
	require.Equal(t, unexplained, fault(history.Fault{Span: near, Names: history.Names{"b": true}}), "another shard")
	require.Equal(t, unexplained, fault(history.Fault{Span: near, Survivors: []int{'x'}}), "it had to survive")
	require.Equal(t, rules{check.UnexplainedLoss}, broken(history.History{
		Holds:  holds{held("x", 1000, 30_000, lost, func(h *hold) { h.TTL = time.Minute })},
		Upsets: history.Upsets{Faults: []history.Fault{{Kind: "any", Span: near}}},
	}), "within its TTL, but more than a horizon before")
	require.Equal(t, unexplained, stalls(4, false, 'y'), "another worker")
	require.Equal(t, unexplained, stalls(3, false, 'x'), "too little")
}

func TestWrites(t *testing.T) {
	write := func(id string, at time.Duration, accepted bool) history.Write {
		w := history.Write{Hold: id, Name: "a", At: at * ms}
		if !accepted {
			w.RefusedFor = map[string]string{"old": "new", "new": "old"}[id]
		}
		return w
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
	given := func(h hold, healed bool, of ...string) rules {
		return broken(history.History{Holds: holds{h}, Demands: []history.Demand{{Span: span(100, 200), Of: of, Healed: healed}}})
	}
	good, stalled := held("x", 110, 300, token(1, 110, 120)), rules{check.Stalled}
	require.Empty(t, given(good, false, "load"))
	require.Equal(t, stalled, given(good, false, "load", "other"))
	require.Equal(t, rules{check.NoRecovery}, given(good, true, "other"))
	require.Empty(t, given(good, true, "load", "x"))
	require.Equal(t, rules{check.NoRecovery}, given(good, true, "load", "y"), "one client is stuck")
	require.Equal(t, stalled, given(held("x", 110, 150), false, "load"), "no token")
	require.Equal(t, stalled, given(held("x", 90, 150, token(1, 110, 120)), false, "load"), "granted before")
	require.Equal(t, stalled, given(held("x", 110, 300, token(1, 110, 210)), false, "load"), "token too late")
}

func TestLeftovers(t *testing.T) {
	left := func(k history.Key) rules {
		return broken(history.History{Lives: map[string]time.Duration{"a": time.Second, "forced{1}": horizon}, Keys: []history.Key{k}})
	}
	const mark = "a{a}:fence~redlock"
	require.Empty(t, left(history.Key{Name: "a", Life: 900 * ms}))
	require.Empty(t, left(history.Key{Name: mark, Life: time.Minute, Idle: time.Second}))
	require.Empty(t, left(history.Key{Name: "forced{1}", Life: 9 * time.Second}))
	require.Empty(t, left(history.Key{Name: "{0}.reign~redlock", Life: 24 * time.Hour}))
	for _, k := range []history.Key{
		{Name: "forced{1}", Life: 11 * time.Second},
		{Name: "{0}.reign~redlock", Life: -1},
		{Name: "a", Life: 700 * ms, Idle: time.Second},
		{Name: "a", Life: 2 * time.Second},
		{Name: "a{a}:holders~redlock", Life: 700 * ms, Idle: time.Second},
		{Name: "a", Life: -1},
		{Name: mark, Life: -1},
		{Name: mark, Life: time.Hour},
	} {
		require.Equal(t, rules{check.Leftover}, left(k), "%+v", k)
	}
}
