package check

import (
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Gap is a way to a second holder that docs/guarantees.md admits. This file is that page's
// conditions, and anything outside them is a violation.
type Gap string

// The gaps.
const (
	noGap         Gap = ""
	EarlyExpiry   Gap = "early-expiry"   // keys expired before their time
	NewClient     Gap = "new-client"     // a client started after a majority had restarted
	LongTTL       Gap = "long-ttl"       // a holder was cut off for all of a capped grace
	OldPrimary    Gap = "old-primary"    // a holder stayed with a primary that had been replaced
	MovedSlot     Gap = "moved-slot"     // a slot left its shard during that one's grace
	NoGrace       Gap = "no-grace"       // a client of the first version got in
	ForgottenTick Gap = "forgotten-tick" // the nodes lost the record of a job's run
)

const (
	// safeTTL is the longest TTL that a grace outlasts.
	safeTTL = 10 * time.Second
	// cappedGrace is the least that a capped grace lasts: 11.5 s, less INFO's rounding.
	cappedGrace = 10500 * time.Millisecond
	// reclaimWindow is the part of that in which a holder's reclaim counts.
	reclaimWindow = cappedGrace - 2*time.Second
)

// youth is the longest that a client may take a server to be young: the TTL, its drift,
// the rule's second, and another by which the uptime may be rounded down.
func youth(ttl time.Duration) time.Duration { return ttl + ttl/50 + 2*time.Second }

// excuses reports whether a gap can lead to a violation.
func (g Gap) excuses(v Violation) bool {
	switch v.Rule {
	case Overlap, NotTold, ShortHold, BadHandOver, RefusedWrite, OverLimit:
		return true
	case HolderOrder: // the first of two holders may ask for its token last, unless its keys have expired
		return g == OldPrimary || (g != EarlyExpiry && v.Holds[1].Granted < v.Holds[0].ValidTo())
	case TokenOrder, StaleWrite: // only two primaries can each give out tokens
		return g == OldPrimary
	default:
		return false
	}
}

// excuse returns the gap that explains a violation, if any. Each hold that is too many must
// be one whose own keys a server forgot.
func excuse(u *history.Upsets, v Violation) Gap {
	if v.Rule == RanTwice {
		return forgottenTick(u, v)
	}
	var gaps []Gap
	for _, victim := range v.Holds {
		if gap := (incident{u, v, victim}).gap(); gap != noGap {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) < max(1, v.Excess) {
		return noGap
	}
	return gaps[0]
}

// forgottenTick needs a majority of which each node forgot the first run, or could not tell the second of it.
func forgottenTick(u *history.Upsets, v Violation) Gap {
	since, second := history.Span{From: v.Holds[0].Called, To: v.To}, v.Holds[1]
	silent := map[int]bool{}
	for _, l := range u.Lapses {
		l.To = max(l.To, l.OldPrimaryUntil) // two primaries keep a record each
		if l.Cause != history.Expiry && l.Meets(since) && l.Names.Has(v.Name) {
			silent[l.Server] = true
		}
	}
	if len(silent) == 0 {
		return noGap
	}
	asking := history.Span{From: second.Called, To: second.Granted}
	for _, server := range second.Client.Nodes {
		if wasCut(u, second, server, asking) || slices.ContainsFunc(u.Stalls, func(s history.Stall) bool {
			return s.Server && s.Index == server && s.Meets(asking)
		}) {
			silent[server] = true
		}
	}
	if len(silent) <= len(second.Client.Nodes)/2 {
		return noGap
	}
	return ForgottenTick
}

// incident is a violation, on the supposition that one of its holds was forgotten.
type incident struct {
	*history.Upsets
	Violation
	victim history.Hold
}

func (in incident) gap() Gap {
	for _, l := range in.Lapses {
		if !l.Names.Has(in.Name) {
			continue
		}
		for _, rival := range in.Holds {
			if gap := in.gapFor(l, rival); rival.ID != in.victim.ID && gap != noGap && gap.excuses(in.Violation) {
				return gap
			}
		}
	}
	return noGap
}

func (in incident) gapFor(l history.Lapse, rival history.Hold) Gap {
	switch forgotten := in.follows(l.Span) && in.victimWasTold(l, rival); {
	case forgotten && l.Cause == history.Expiry:
		return EarlyExpiry
	case l.Cause == history.Expiry || rival.Client.Version == history.Redsync:
		return noGap
	case in.stayedWithOldPrimary(l, rival):
		return OldPrimary
	case !forgotten || rival.Granted < l.From || rival.Client.Acks > 0:
		return noGap
	case l.Moved[in.Name] != 0 && l.Moved[in.Name] <= rival.Granted:
		return MovedSlot
	case rival.Client.Strict || in.vetoes(l, rival):
		return noGap
	case rival.Client.Version == history.First && in.looksNew(l, rival, rival.Granted):
		return NoGrace
	case l.Cause == history.Restart && l.From <= rival.Client.Born && in.looksNew(l, rival, rival.Client.Born):
		return NewClient
	case in.victim.TTL > safeTTL && rival.Granted >= l.From+cappedGrace && in.looksNew(l, rival, rival.Granted) &&
		in.victimWasCutThroughout(l.Server, history.Span{From: l.To, To: l.From + reclaimWindow}):
		return LongTTL
	default:
		return noGap
	}
}

// follows reports whether the victim had keys during a lapse, and the violation was over by the
// time that those would have expired.
func (in incident) follows(lapse history.Span) bool {
	// A waiter has no keys. Those that count were asked for at most a TTL before its first validity ended.
	asked := max(in.victim.Called, in.victim.FirstUntil-in.victim.TTL)
	hadKeys := lapse.Meets(history.Span{From: asked, To: in.victim.Until})
	return hadKeys && lapse.From <= in.From && in.To <= lapse.To+in.victim.TTL
}

// victimWasTold is false if the victim renewed its lock, and it was the rival who lost it.
func (in incident) victimWasTold(l history.Lapse, rival history.Hold) bool {
	return len(in.Holds) > 2 || rival.Lost == "" || in.victim.Until <= l.To+in.victim.TTL
}

// stayedWithOldPrimary needs a holder that heard late of the new one, or could not reach it: when the
// violation began, or for as long as it had to reclaim there. The first version never looks for the new one.
func (in incident) stayedWithOldPrimary(l history.Lapse, rival history.Hold) bool {
	both := history.Span{From: l.From, To: l.OldPrimaryUntil}
	if l.OldPrimaryUntil == 0 || in.victim.Client.Acks > 0 || !in.follows(both) {
		return false
	}
	return in.victim.Client.Version == history.First || in.heardLate(l, rival) || anyCut(in.Upsets, in.victim, l.Server, func(cut history.Span) bool {
		return cut.Meets(instant(in.From)) || min(cut.To, both.To)-max(cut.From, both.From) >= min(in.victim.TTL, reclaimWindow)
	})
}

// heardLate reports whether the victim took a lock from the old primary, within the grace, after the rival
// had moved to the new one. The rival's key must have had time to expire, and the rival must keep its lock.
func (in incident) heardLate(l history.Lapse, rival history.Hold) bool {
	expired := rival.FirstUntil != 0 && max(rival.FirstUntil, l.From+rival.TTL/2) <= in.victim.Granted
	return expired && rival.Lost == "" && in.To <= l.To+youth(in.victim.TTL)
}

// vetoes reports whether an older node had the victim's key, and was in the rival's reach.
func (in incident) vetoes(l history.Lapse, rival history.Hold) bool {
	for server, holders := range l.Kept {
		if holders[in.Name] == in.victim.Client.ID && !wasCut(in.Upsets, rival, server, history.Span{From: l.From, To: rival.Granted}) {
			return true
		}
	}
	return false
}

// looksNew reports whether a majority of the rival's nodes was young when it asked, counting
// those that had restarted by a given time. A replicated node is a majority by itself.
func (in incident) looksNew(l history.Lapse, rival history.Hold, by history.Time) bool {
	if l.Cause == history.Promotion || rival.Client.Nodes == nil {
		return true
	}
	asked, young := max(rival.Called, rival.Granted-rival.TTL), map[int]bool{}
	for _, other := range in.Lapses {
		listed := slices.Contains(rival.Client.Nodes, other.Server)
		if listed && other.Cause == history.Restart && other.From <= by && asked < other.To+youth(rival.TTL) {
			young[other.Server] = true
		}
	}
	return len(young) > len(rival.Client.Nodes)/2
}

func (in incident) victimWasCutThroughout(server int, period history.Span) bool {
	return anyCut(in.Upsets, in.victim, server, func(cut history.Span) bool { return cut.From <= period.From && period.To <= cut.To })
}

func wasCut(u *history.Upsets, h history.Hold, server int, during history.Span) bool {
	return anyCut(u, h, server, during.Meets)
}

// anyCut reports whether the link from a hold's worker to a server was cut for a period that matches.
func anyCut(u *history.Upsets, h history.Hold, server int, matches func(history.Span) bool) bool {
	return slices.ContainsFunc(u.Cuts, func(c history.Cut) bool {
		return c.Worker == h.Client.Worker && c.Server == server && matches(c.Span)
	})
}
