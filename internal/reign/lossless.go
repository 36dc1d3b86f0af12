package reign

import "time"

// A failover that lost nothing needs no grace. After one, the old primary follows the new one by a
// partial resync, which Redis allows only if the new one has all of its writes. The new primary
// then inherits the date of the old reign.

// Prior is the reign whose sighting a promoted server had been replicating. The zero value is none.
type Prior struct {
	Process, Evicted, History string
	Since                     int64 // as in a Sighting
}

// priorOf returns the reign that a sighting stands for.
func priorOf(s Sighting) Prior {
	if s.Inherited {
		s.Since = s.Prior.Since
	}
	return Prior{Process: s.Process, Evicted: s.Evicted, History: s.History, Since: s.Since}
}

// MayInherit reports whether it is worth asking the server's replicas if one is the old primary.
// With acknowledgements it is not, as that one's attaching begins a reign by itself.
func (r *Reign) MayInherit(said *Report) bool {
	return !r.Pending && !r.inherited && said.Seen.Before(r.checkAt) && said.Clock != 0 &&
		r.prior.History != "" && r.prior.History == said.EarlierHistory && said.Evicted == "0" && said.Epoch == ""
}

// Inherit returns the reign dated by the prior one, if a replica's report proves that nothing was lost.
func (rules Rules) Inherit(r Reign, said, follower *Report) (_ Reign, proved bool) {
	// Expiries are replicated as times, so a clock that is ahead shortens every key.
	apart := time.Duration(said.Clock-follower.Clock) * time.Microsecond
	least, most := apart+follower.Asked.Sub(said.Seen), apart+follower.Seen.Sub(said.Asked)
	clocksAgree := least <= rules.Drift.Fixed && max(most, -least) <= rules.Drift.Of(rules.Horizon)

	// A sibling has another process, and a follower that had to resync in full has no earlier history.
	wasPrimary := follower.Process == r.prior.Process && follower.Evicted == r.prior.Evicted && follower.HasUptime
	resyncedInPart := follower.History == said.History && follower.EarlierHistory == r.prior.History
	if !r.MayInherit(said) || !wasPrimary || !resyncedInPart || !clocksAgree {
		return r, false
	}
	if !rules.Durable {
		r.prior.Since = max(r.prior.Since, said.stamp(follower.upBy().Add(rules.Lag)))
	}
	r.takePriorDate(said)
	return r, true
}

func (r *Reign) takePriorDate(said *Report) {
	r.inherited, r.sighted = true, time.Time{}
	if r.prior.Since != 0 {
		r.sighted = said.local(r.prior.Since)
	}
}
