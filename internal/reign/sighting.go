package reign

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

// No field of INFO says when a server was promoted, or when it last evicted a key. So the first
// client to see such an event stores the time on the server, and later clients go by that.

// Mark tells one reign from another. Its fields are words from INFO, and empty where that has none.
type Mark struct {
	Process   string // its run_id
	Promotion string // differs for each promotion
	Evicted   string // the count of evicted keys
	Epoch     string // changes when a replica connects; set only with acknowledgements
}

// samePrimary allows for a server that forgets its promotion, as it does after an hour without replicas.
func (m Mark) samePrimary(earlier Mark) bool {
	return m.Process == earlier.Process && (m.Promotion == earlier.Promotion || m.Promotion == "")
}

// continues takes any other count of evictions for a new reign, as the count can be reset.
func (m Mark) continues(earlier Mark) bool {
	return m.samePrimary(earlier) && m.Evicted == earlier.Evicted && m.Epoch == earlier.Epoch
}

// Sighting is what clients have stored of a reign. The times are microseconds of the server's clock.
type Sighting struct {
	Mark
	// Since is zero if the uptime dates the reign.
	Since int64
	// Vouched spares other clients the question to the authority.
	Vouched int64

	// These three serve a failover that loses nothing: see lossless.go.
	History   string
	Prior     Prior
	Inherited bool
}

const none = "-"

// sightingForm starts with the two words that sight.lua reads.
const sightingForm = "%s %d %d %s %s %s %s %s %s %s %d %t"

// String returns the text that is stored.
func (s Sighting) String() string {
	word := func(text string) string { return cmp.Or(text, none) }
	return fmt.Sprintf(sightingForm, s.Process, s.Since, s.Vouched, word(s.Promotion), word(s.Evicted), word(s.Epoch), word(s.History),
		word(s.Prior.Process), word(s.Prior.Evicted), word(s.Prior.History), s.Prior.Since, s.Inherited)
}

// ParseSighting returns the zero Sighting for text that is not one. It ignores further words.
func ParseSighting(text string) (s Sighting) {
	if text == "" {
		return s
	}
	_, err := fmt.Sscanf(text, sightingForm, &s.Process, &s.Since, &s.Vouched, &s.Promotion, &s.Evicted, &s.Epoch, &s.History,
		&s.Prior.Process, &s.Prior.Evicted, &s.Prior.History, &s.Prior.Since, &s.Inherited)
	if err != nil {
		return Sighting{}
	}
	for _, word := range []*string{&s.Promotion, &s.Evicted, &s.Epoch, &s.History, &s.Prior.Process, &s.Prior.Evicted, &s.Prior.History} {
		*word = strings.TrimPrefix(*word, none)
	}
	return s
}

// ToStore returns the sighting that the server should have, and whether that is news to it. A
// server that has never had a replica, and that its uptime dates, needs none.
func (r *Reign) ToStore(said *Report) (_ Sighting, news bool) {
	if r.Pending || said.Clock == 0 || r.Process == "" || (r.stamp == 0 && !r.Replicated) {
		return Sighting{}, false
	}
	s := Sighting{Mark: said.Mark, Since: r.stamp, History: said.History, Prior: r.prior, Inherited: r.inherited}
	if s.Promotion == "" {
		s.Promotion = r.Promotion
	}
	if !r.Vouched.IsZero() {
		s.Vouched = said.Clock + r.Vouched.Sub(said.Seen).Microseconds()
	}
	stored := said.Sighting
	return s, !said.hasSighting() || s.Since > stored.Since || s.History != stored.History || s.Inherited != stored.Inherited ||
		s.Vouched > stored.Vouched || stored.Vouched > said.Clock
}

// hasSighting reports whether the stored sighting is of this reign. A replica inherits its primary's.
func (said *Report) hasSighting() bool {
	return said.Clock != 0 && said.Process != "" && said.continues(said.Sighting.Mark)
}

// showsAnotherReign reports whether a server that hides promotions has been a replica since we
// knew it, which replaced its sighting by another primary's.
func (said *Report) showsAnotherReign(known *Reign) bool {
	stored := said.Sighting
	return said.HidesPromotion && stored.Process != "" && stored.Process != said.Process &&
		known.Process == said.Process && stored.Since > known.stamp
}

// local turns the server's time into ours, and errs on the late side.
func (said *Report) local(micros int64) time.Time {
	return said.Seen.Add(time.Duration(micros-said.Clock) * time.Microsecond)
}

// stamp turns our time into the server's, and errs on the late side.
func (said *Report) stamp(t time.Time) int64 { return said.Clock + t.Sub(said.Asked).Microseconds() }

// sight moves the reign's date forward to our own sight of its event.
func (r *Reign) sight(said *Report, at time.Time) {
	r.sighted = later(r.sighted, at)
	if said.Clock != 0 {
		r.stamp = max(r.stamp, said.stamp(at))
	}
}

// takeStamp moves the reign's date forward to the stored one. A date that is further ahead than
// any lag was stored before the server's clock was set back.
func (r *Reign) takeStamp(said *Report) {
	if since := said.Sighting.Since; since > r.stamp && said.Clock != 0 {
		r.stamp, r.sighted = since, later(r.sighted, said.local(min(since, said.Clock+longestLag.Microseconds())))
		r.prior, r.inherited = said.Sighting.Prior, false
	}
}

// adopt takes over what other clients have found out about this reign.
func (r *Reign) adopt(said *Report) {
	r.takeStamp(said)
	if stored := said.Sighting; stored.Inherited && !r.inherited && stored.Since == r.stamp {
		r.prior = stored.Prior
		r.takePriorDate(said)
	}
	if r.cause == "" && r.stamp != 0 {
		r.cause = Replaced
	}
	if vouched := said.Sighting.Vouched; vouched != 0 && vouched <= said.Clock {
		r.Vouched = later(r.Vouched, said.Asked.Add(time.Duration(vouched-said.Clock)*time.Microsecond))
	}
}
