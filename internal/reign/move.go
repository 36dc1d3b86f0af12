package reign

import "time"

// succession is how a reign took over from the last process that the client knew on its shard.
type succession struct {
	process string
	// restarted is set if the new process has the old one's own host and port, so that the old one
	// is dead. Behind one address nothing shows that: it may have moved to a new, empty server.
	restarted bool
	// namedUntil is when the authority has stopped naming any earlier primary, to anyone.
	namedUntil time.Time
}

// Backing is a yes that a holder relies on.
type Backing struct {
	From *Reign
	// Sent is when it was asked for, and Until when the holder stops relying on it.
	Sent, Until time.Time
}

// Move says whether a holder can take its lock along to a new primary that is in its grace. The
// old one may not know that it was replaced, and may go on granting to clients whose authority lags.
type Move uint8

// The answers.
const (
	// Safe means that no earlier primary can give the name to a rival.
	Safe Move = iota
	// KeepOldKey means that the old primary could, once the holder's key there has expired.
	KeepOldKey
	// Unsafe means that there may have been a primary in between, whose grace can be over
	// while the authority still names it to some clients.
	Unsafe
)

// Move judges a move to a reign. It also returns the time up to which an earlier primary can grant.
func (n Need) Move(b Backing, to *Reign, now time.Time) (_ Move, grantsUntil time.Time) {
	took := to.succession
	if !b.From.Replicated || (b.From.Process == to.Process && b.From.succession == took) {
		return Safe, time.Time{}
	}
	direct := took.process == b.From.Process
	if !direct { // there were two moves, or a Cluster has moved the slot
		took = succession{namedUntil: later(took.namedUntil, now.Add(MajorityLag(n.Horizon)))}
	}
	grantsUntil = took.namedUntil.Add(n.Fresh)
	switch {
	case took.restarted, b.Until.After(grantsUntil):
		return Safe, grantsUntil
	case !direct, took.namedUntil.After(earlier(b.From.Vouched, b.Sent).Add(n.Horizon)):
		return Unsafe, grantsUntil
	default:
		return KeepOldKey, grantsUntil
	}
}
