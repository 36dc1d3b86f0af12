package check_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/chaos/check"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const violation check.Gap = "none"

// gapOf returns what excuses the overlaps of a history, or violation if one has no excuse.
func gapOf(t *testing.T, u history.Upsets, room int, all ...hold) check.Gap {
	t.Helper()
	u.Faults = []history.Fault{{Kind: "any", Span: span(0, 1e6)}} // which explains the losses
	verdict := check.History(&history.History{Horizon: horizon, Holds: all, Upsets: u}, map[string][]check.Invariant{"load": {check.AtMost(room)}})
	if len(verdict.Violations) > 0 {
		return violation
	}
	require.Len(t, verdict.Excused, 1)
	for gap := range verdict.Excused {
		return gap
	}
	return ""
}

// lapses has some servers forget their keys at 10 s.
func lapses(cause history.Cause, servers ...int) (u history.Upsets) {
	for _, server := range servers {
		u.Lapses = append(u.Lapses, history.Lapse{Span: span(10_000, 10_010), Cause: cause, Server: server})
	}
	return u
}

// victim holds across those lapses, and gets no renewal after them.
func victim(edits ...edit) hold {
	return held("x", 9_000, 0, append([]edit{until(10_900)}, edits...)...)
}

func rival(edits ...edit) hold { return held("y", 10_500, 10_600, edits...) }

func cutOff(u history.Upsets, worker, server int) history.Upsets {
	u.Cuts = []history.Cut{{Span: span(9_000, 30_000), Worker: worker, Server: server}}
	return u
}

func TestEarlyExpiryExcusesOnlyTheHoldsThatItTouched(t *testing.T) {
	expiry := lapses(history.Expiry, 0)
	require.Equal(t, check.EarlyExpiry, gapOf(t, expiry, 1, victim(), rival()))
	require.Equal(t, violation, gapOf(t, history.Upsets{}, 1, victim(), rival()))
	require.Equal(t, violation, gapOf(t, expiry, 1, held("x", 10_490, 10_700), rival()), "both began half a TTL after it")
	waiter := held("x", 10_490, 10_700, called(9_900), func(h *hold) { h.FirstUntil = 11_470 * ms })
	require.Equal(t, violation, gapOf(t, expiry, 1, waiter, rival()), "it was only waiting then")
	require.Equal(t, violation, gapOf(t, expiry, 1, victim(until(70_000)), held("y", 10_020, 70_000)), "it lasts a minute")
	require.Equal(t, violation, gapOf(t, expiry, 1, victim(), held("y", 9_900, 10_600)), "it began before")
	require.Equal(t, violation, gapOf(t, expiry, 1, victim(until(12_000)), rival(lost)), "the wrong one was told")

	second, third := held("z", 10_400, 10_700), held("w", 10_550, 10_700)
	require.Equal(t, check.EarlyExpiry, gapOf(t, expiry, 2, victim(), second, rival()))
	require.Equal(t, violation, gapOf(t, expiry, 2, victim(), second, rival(), third), "two too many, and one touched")

	expiry.Lapses[0].Names = history.Names{"b": true}
	require.Equal(t, violation, gapOf(t, expiry, 1, victim(), rival()), "another shard")
}

func TestEarlyExpiryExcusesNoToken(t *testing.T) {
	late := victim(token(9, 10_700, 10_710))
	require.Equal(t, violation, gapOf(t, lapses(history.Expiry, 0), 1, late, rival(token(8, 10_500, 10_510))))
}

func TestNothingElseExcusesASecondHolder(t *testing.T) {
	long := victim(until(25_000), func(h *hold) { h.TTL = 20 * time.Second })
	for _, cause := range []history.Cause{history.Restart, history.Promotion, history.Eviction} {
		u := cutOff(lapses(cause, 0, 1, 2, 3, 4), 'x', 0)
		u.Lapses[0].OldPrimaryUntil = 30 * time.Second
		require.Equal(t, violation, gapOf(t, u, 1, victim(), rival()), cause)
		require.Equal(t, violation, gapOf(t, u, 1, long, held("y", 23_500, 24_000)), "%s, after the grace", cause)
	}
}

func TestATickIsForgottenOnlyIfAMajorityCouldNotTellOfIt(t *testing.T) {
	ranTwice := func(u history.Upsets, edits ...edit) bool {
		runs := holds{held("x", 9_900, 9_950, tick(1, true)), rival(append(edits, tick(1, true))...)}
		return len(broken(history.History{Holds: runs, Upsets: u}, check.EachTickOnce())) > 0
	}
	require.False(t, ranTwice(lapses(history.Restart, 0, 1, 2)))
	require.True(t, ranTwice(lapses(history.Restart, 0, 1)))
	require.False(t, ranTwice(cutOff(lapses(history.Restart, 0, 1), 'y', 2)))
	require.True(t, ranTwice(lapses(history.Expiry, 0, 1, 2)), "the record lasts for days")

	replicated := func(h *hold) { h.Client.Nodes = nil }
	require.False(t, ranTwice(lapses(history.Promotion, 1), replicated))
	require.True(t, ranTwice(history.Upsets{}, replicated))
}

func TestATickIsNotForgottenWhileItsWriterCanPutItBack(t *testing.T) {
	runs := holds{held("x", 9_900, 9_950, tick(1, true)), rival(tick(1, true)), held("x", 60_000, 60_050, tick(2, true))}
	restart := lapses(history.Restart, 0, 1, 2)
	require.NotEmpty(t, broken(history.History{Holds: runs, Upsets: restart}, check.EachTickOnce()))
	require.Empty(t, broken(history.History{Holds: runs, Upsets: cutOff(restart, 'x', 0)}, check.EachTickOnce()))
}
