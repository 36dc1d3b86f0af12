// Package reign answers one question: from when may this server grant a lock?
//
// A reign is a server's unbroken time as a primary that has forgotten nothing. A restart, a
// promotion, another process at the node's address and an eviction each begin a new one. No
// holder relies on a server's yes for longer than the horizon. So once a reign has outlasted
// the horizon, nobody relies on anything that the server forgot. Until then the server is in
// its grace, and grants nothing new.
//
// An old primary does not know that it was replaced. So the node's authority must vouch for
// it: a majority of the Sentinels, a majority of a Cluster's primaries, or a new connection
// to the address. The horizon is counted from that answer too.
//
// The package does no I/O and reads no clock. [Rules.Next] works out the reign from what a
// server said, and [Need] says what a request may expect of it.
package reign

import (
	"time"

	"github.com/goredlock/go-redlock/clock"
)

const (
	longestLag = 5 * time.Second
	// watchedWithin is how lately a client must have heard from a server to know that a change there is recent.
	watchedWithin = 5 * time.Second
)

// Cause is what began a reign, in words that follow "it".
type Cause string

// The causes.
const (
	Started  Cause = "has just started"
	Promoted Cause = "has failed over"
	Replaced Cause = "has taken another server's place"
	Unproven Cause = "may have failed over, which its INFO would not show"
	Evicted  Cause = "has evicted keys"
	Attached Cause = "has a replica that has just connected"
	NewSlot  Cause = "may have got the name's slot from a shard that has just started, has failed over or does not answer"
)

// Rules is what a client assumes of one node.
type Rules struct {
	Horizon time.Duration
	Drift   clock.Drift
	// Lag is how long the authority may go on naming an old primary to some clients, once
	// it has named the new one to another.
	Lag time.Duration
	// Managed says that Sentinels or a Cluster can replace the server, even if it shows no replica.
	Managed bool
	// Durable says that a restart forgets nothing.
	Durable bool
}

// AddressLag is the Lag of one address, which name servers and proxies move for each client in turn.
func AddressLag(horizon time.Duration) time.Duration { return min(longestLag, horizon/2) }

// MajorityLag is the Lag of Sentinels or a Cluster. Any two majorities of them share a member,
// so it is only a margin.
func MajorityLag(horizon time.Duration) time.Duration { return min(time.Second, horizon/10) }

// Fresh is the greatest age of the authority's answer at which a replicated server's yes counts.
func Fresh(horizon time.Duration) time.Duration { return min(2*time.Second, horizon/5) }

// Report is what a server said of itself.
type Report struct {
	Mark
	// Member is its own address among Sentinels or in a Cluster. It is empty behind one address.
	Member string
	// Uptime is in whole seconds, and can be up to one too high or too low.
	Uptime    time.Duration
	HasUptime bool
	// Replicated is set if it has ever had a replica or been one, or would not say so.
	Replicated bool
	// HidesPromotion is set if INFO has no field in which a promotion would show.
	HidesPromotion bool
	// History and EarlierHistory are the IDs of what it replicates, and of what it did before.
	History, EarlierHistory string
	// Undatable is why nothing tells when it forgets, or nil.
	Undatable error

	// Sighting is the one that is stored there. Unread is why that is not known, if
	// the cause will pass.
	Sighting Sighting
	Unread   error
	// Clock is the server's time in microseconds, at some moment from Asked to Seen. It is
	// zero if that is unknown.
	Clock       int64
	Asked, Seen time.Time
}

// Vouch is the authority's word that a process is the node's primary. The zero value is none.
type Vouch struct{ Asked, Answered time.Time }

// Reign is what a client knows of one reign. The zero value stands for a server that it has never met.
type Reign struct {
	Mark
	// Number is higher for each reign that the client meets on a shard.
	Number uint32
	// Pending is set until the authority has named this process and its sighting has been
	// read. Until then the reign has no date, and must not be passed to Next.
	Pending bool
	// Witnessed is set if the client saw the reign begin. Otherwise it found it on connecting.
	Witnessed  bool
	Replicated bool
	// Undatable is why the server has no vote, or nil.
	Undatable error
	// Doubt is why the authority last failed to vouch for it, or nil.
	Doubt error
	// Vouched is when the authority was last asked and named this process.
	Vouched time.Time

	// Each of these is a time by which something had surely happened. The latest dates the reign.
	started time.Time // the process started, with the lag added if it may have taken over just before
	sighted time.Time // the event that cause names, with the lag added where the primary changed
	slot    time.Time // see WithSlot

	cause   Cause
	upBy    time.Time // started, without the lag
	stamp   int64     // sighted, by the server's clock
	checkAt time.Time // the end of the default grace
	alive   time.Time // a time after which it has answered
	member  string

	succession  succession
	replaceable bool // it or the process before it had replicas
	prior       Prior
	inherited   bool // prior dates it
}

// Since returns the time from which the grace is counted. It is zero if nothing was ever forgotten.
func (r *Reign) Since() time.Time { return later(later(r.started, r.sighted), r.slot) }

// Cause returns what dates the reign.
func (r *Reign) Cause() Cause {
	switch since := r.Since(); {
	case since.Equal(r.sighted) && r.cause != "":
		return r.cause
	case since.Equal(r.started):
		return Started
	default:
		return NewSlot
	}
}

// WithSlot returns the reign as it is for a Cluster's slot that may have come from a shard whose
// own reign began at since.
func (r Reign) WithSlot(since time.Time) Reign {
	if since.After(r.Since()) {
		r.slot, r.Witnessed = since, false
	}
	return r
}

// Next returns the reign of a server, given the last one that was known on its shard. wasDown
// says that the client has been trying the shard in vain since then.
func (rules Rules) Next(known *Reign, said *Report, vouch Vouch, wasDown bool) Reign {
	r := *known
	if known.Number == 0 || !said.continues(known.Mark) || said.showsAnotherReign(known) {
		r = rules.begin(known, said, vouch)
		r.Witnessed = known.Number > 0 && (wasDown || said.Seen.Sub(known.alive) < watchedWithin)
	}
	r.alive, r.Replicated = said.Asked, said.Process != "" && (r.Replicated || said.Replicated)
	r.replaceable = r.replaceable || r.Replicated || rules.Managed
	if r.Undatable = nil; !rules.Durable {
		r.Undatable = said.Undatable
		// Each reading is a sure bound, so the earliest stands, and a grace never begins again.
		if upBy := said.upBy(); said.HasUptime && (r.upBy.IsZero() || upBy.Before(r.upBy)) {
			r.upBy = upBy
		}
		// A restart wipes out the signs of a promotion, while the old primary may still be named.
		if r.started = r.upBy; r.replaceable && !r.upBy.IsZero() {
			r.started = r.upBy.Add(rules.Lag)
		}
	}
	r.Vouched = later(r.Vouched, vouch.Asked)
	if said.hasSighting() && !r.Pending {
		r.adopt(said)
	}
	r.checkAt = r.Since().Add(rules.Horizon + rules.Drift.Of(rules.Horizon))
	return r
}

// begin dates a reign that is new to this client.
func (rules Rules) begin(known *Reign, said *Report, vouch Vouch) Reign {
	r := Reign{Mark: said.Mark, member: said.Member, Number: known.Number + 1, Pending: said.Unread != nil, Doubt: said.Unread}
	var (
		samePrimary = known.Number > 0 && said.samePrimary(known.Mark) && !said.showsAnotherReign(known)
		restarted   = said.HasUptime && !said.upBy().Before(known.alive)
		replaced    = known.Process != "" && said.Process != "" && said.Process != known.Process && !restarted
		vouched     = !vouch.Asked.Before(said.Asked)
	)
	if samePrimary {
		r.upBy, r.sighted, r.stamp = known.upBy, known.sighted, known.stamp
		r.Vouched, r.Replicated, r.succession, r.replaceable = known.Vouched, known.Replicated, known.succession, known.replaceable
	} else if known.Process != "" && said.Process != "" { // a pooled connection may lead to a former primary
		r.Pending = r.Pending || !vouched
		r.replaceable = known.Replicated
		inPlace := said.Member != "" && said.Member == known.member && said.Process != known.Process
		r.succession = succession{known.Process, inPlace, vouch.Answered.Add(rules.Lag)}
	}

	stored := said.Sighting
	hasPast := samePrimary || (!replaced && said.samePrimary(stored.Mark))
	past := stored.Mark
	if samePrimary {
		past = known.Mark
	}
	var changesPrimary bool
	r.cause, changesPrimary = said.event(hasPast, past, replaced)
	switch {
	case r.cause == "" || said.Process == "":
	// A sighting from before we last saw another primary here is that of an earlier reign.
	case said.hasSighting() && (!replaced || !said.local(stored.Since).Before(known.lastNamed())):
	case changesPrimary:
		r.Pending = r.Pending || !vouched
		r.sight(said, later(vouch.Answered, said.Seen).Add(rules.Lag))
		if said.Promotion != "" && stored.Process != said.Process {
			r.prior = priorOf(stored)
		}
	default:
		if said.samePrimary(stored.Mark) {
			r.takeStamp(said) // the lag of an earlier promotion may reach further
		}
		r.prior, r.inherited = Prior{}, false
		r.sight(said, said.Seen)
	}
	return r
}

// event returns what has happened to a server that its uptime does not date, if anything. past
// is how the same primary was last seen, if it was.
func (said *Report) event(hasPast bool, past Mark, replaced bool) (cause Cause, changesPrimary bool) {
	switch {
	case hasPast && said.Evicted != past.Evicted:
		return Evicted, false
	case hasPast && said.Epoch != past.Epoch:
		return Attached, false
	case said.Promotion != "":
		return Promoted, true
	case replaced:
		return Replaced, true
	case said.HidesPromotion || !said.HasUptime:
		return Unproven, true
	case said.Evicted != "" && said.Evicted != "0":
		return Evicted, false
	case said.Epoch != "":
		return Attached, false
	default:
		return "", false
	}
}

// lastNamed is the last time at which this process is known to have been the node's primary.
func (r *Reign) lastNamed() time.Time {
	if r.Replicated {
		return r.Vouched
	}
	return r.alive
}

// upBy is a time by which the process had surely started. Redis takes the uptime as a difference
// of two times in whole seconds, so its clock tells how much of a second that has dropped.
func (said *Report) upBy() time.Time {
	age := said.Uptime - time.Second
	if !said.HidesPromotion { // or the clock may be a proxy's
		age += time.Duration(said.Clock) * time.Microsecond % time.Second
	}
	return said.Seen.Add(-max(age, 0))
}

// VouchDue returns when the authority is next to be asked, and when its last answer stops being
// enough. Both are zero if it need not be asked again.
//
// A server that has never had a replica is checked once, as its grace ends. It may be an old
// primary that has restarted, and so has forgotten that it had any.
func (rules Rules) VouchDue(r *Reign) (due, overdue time.Time) {
	switch fresh := Fresh(rules.Horizon); {
	case r.Pending:
		return r.alive, r.alive
	case r.Process == "":
		return time.Time{}, time.Time{}
	case r.Replicated && r.Vouched.IsZero():
		return r.alive, r.alive
	case r.Replicated:
		return r.Vouched.Add(fresh / 2), r.Vouched.Add(fresh * 3 / 4)
	case r.Vouched.Before(r.checkAt):
		return r.checkAt, r.checkAt
	default:
		return time.Time{}, time.Time{}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
