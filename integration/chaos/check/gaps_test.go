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
	verdict := check.History(&history.History{Holds: all, Upsets: u}, map[string][]check.Invariant{"load": {check.AtMost(room)}})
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

func born(at time.Duration) edit { return func(h *hold) { h.Client.Born = at * ms } }
func strict(h *hold)             { h.Client.Strict = true }
func acks(h *hold)               { h.Client.Acks = 1 }

func cutOff(u history.Upsets, worker, server int) history.Upsets {
	return cutUntil(u, worker, server, 30_000)
}

func cutUntil(u history.Upsets, worker, server int, end time.Duration) history.Upsets {
	u.Cuts = []history.Cut{{Span: span(9_000, end), Worker: worker, Server: server}}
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

func TestARestartExcusesOnlyAClientThatSeesANewSet(t *testing.T) {
	majority, fresh := lapses(history.Restart, 0, 1, 2), born(10_100)
	require.Equal(t, check.NewClient, gapOf(t, majority, 1, victim(), rival(fresh)))
	require.Equal(t, check.NoGrace, gapOf(t, majority, 1, victim(), rival(firstVersion)))
	require.Equal(t, violation, gapOf(t, majority, 1, victim(), rival()), "it was running")
	require.Equal(t, violation, gapOf(t, majority, 1, victim(), rival(fresh, strict)))
	require.Equal(t, violation, gapOf(t, lapses(history.Restart, 0, 1), 1, victim(), rival(fresh)), "a minority")
	require.Equal(t, violation, gapOf(t, lapses(history.Restart, 0, 1), 1, victim(), rival(firstVersion)), "a minority")

	for i := range majority.Lapses {
		majority.Lapses[i].Kept = map[int]map[string]string{4: {"a": "x"}}
	}
	require.Equal(t, violation, gapOf(t, majority, 1, victim(), rival(fresh)), "an older node remembers")
	require.Equal(t, check.NewClient, gapOf(t, cutOff(majority, 'y', 4), 1, victim(), rival(fresh)), "but is out of reach")

	rolling := lapses(history.Restart, 0, 1, 2)
	rolling.Lapses[2].Span = span(10_200, 10_210)
	require.Equal(t, violation, gapOf(t, rolling, 1, victim(), rival(fresh)), "it saw the third restart")
}

func TestALongTTLIsExcusedOnlyAfterTheGrace(t *testing.T) {
	long := victim(until(25_000), func(h *hold) { h.TTL = 20 * time.Second })
	promotion, late := lapses(history.Promotion, 1), held("y", 21_500, 22_000)
	require.Equal(t, check.LongTTL, gapOf(t, cutOff(promotion, 'x', 1), 1, long, late))
	require.Equal(t, violation, gapOf(t, promotion, 1, long, late), "it could have reclaimed")
	require.Equal(t, violation, gapOf(t, cutUntil(promotion, 'x', 1, 15_000), 1, long, late), "its link was mended in time")
	require.Equal(t, violation, gapOf(t, cutOff(promotion, 'x', 1), 1, long, held("y", 19_000, 22_000)), "within the grace")
	require.Equal(t, violation, gapOf(t, cutOff(promotion, 'x', 1), 1, long, held("y", 21_500, 22_000, strict)))
}

func TestAPromotionExcusesLittle(t *testing.T) {
	promotion := lapses(history.Promotion, 1)
	require.Equal(t, violation, gapOf(t, promotion, 1, victim(), rival(born(10_100))))
	require.Equal(t, check.NoGrace, gapOf(t, promotion, 1, victim(), rival(firstVersion)))
	require.Equal(t, violation, gapOf(t, promotion, 1, victim(firstVersion), rival(called(9_900))), "today's client broke in")

	promotion.Lapses[0].OldPrimaryUntil = 15 * time.Second
	stays, late := victim(until(15_500)), held("y", 14_000, 14_100)
	require.Equal(t, check.OldPrimary, gapOf(t, cutOff(promotion, 'x', 1), 1, stays, late))
	require.Equal(t, violation, gapOf(t, promotion, 1, stays, late), "it could reach the new primary")
	require.Equal(t, violation, gapOf(t, cutUntil(promotion, 'x', 1, 10_100), 1, stays, late), "its link was mended in time")
	require.Equal(t, check.OldPrimary, gapOf(t, cutUntil(promotion, 'x', 1, 13_000), 1, stays, late), "it was mended after the grace")
	require.Equal(t, violation, gapOf(t, cutOff(promotion, 'x', 1), 1, victim(until(15_500), acks), late))
	require.Equal(t, violation, gapOf(t, cutOff(promotion, 'x', 1), 1, victim(until(30_000)), held("y", 14_000, 17_000)), "after the split")

	moved := lapses(history.Promotion, 1)
	moved.Lapses[0].Moved = map[string]history.Time{"a": 10_400 * ms}
	require.Equal(t, check.MovedSlot, gapOf(t, moved, 1, victim(), rival()))
	require.Equal(t, violation, gapOf(t, moved, 1, victim(), held("y", 10_300, 10_600)), "before the move")
}

func TestAClientThatHearsLateOfAFailoverIsExcusedOnlyWithinTheGrace(t *testing.T) {
	promotion := lapses(history.Promotion, 1)
	moved := func(edits ...edit) hold {
		return held("x", 10_100, 14_000, append(edits, func(h *hold) { h.FirstUntil = 11_080 * ms })...)
	}
	straggler := held("y", 11_100, 11_500, lost)
	require.Equal(t, violation, gapOf(t, promotion, 1, moved(), straggler), "the old primary is dead")

	promotion.Lapses[0].OldPrimaryUntil = 15 * time.Second
	require.Equal(t, check.OldPrimary, gapOf(t, promotion, 1, moved(), straggler))
	require.Equal(t, violation, gapOf(t, promotion, 1, moved(), held("y", 10_900, 11_500, lost)), "no key had expired")
	require.Equal(t, violation, gapOf(t, promotion, 1, moved(lost), straggler), "the first holder was told")
	require.Equal(t, violation, gapOf(t, promotion, 1, moved(), held("y", 11_100, 13_500, lost)), "after the grace")
	require.Equal(t, violation, gapOf(t, promotion, 1, moved(acks), held("y", 11_100, 11_500, lost, acks)))
}

func TestAGapExcusesALowerTokenOnlyBetweenHoldsThatOverlap(t *testing.T) {
	promotion, lower := lapses(history.Promotion, 1), rival(firstVersion, token(8, 9_000, 10_510))
	require.Equal(t, check.NoGrace, gapOf(t, promotion, 1, victim(token(9, 10_700, 10_710)), lower))
	require.Equal(t, violation, gapOf(t, promotion, 1, held("x", 9_500, 9_600, token(9, 9_500, 9_510)), lower))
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
