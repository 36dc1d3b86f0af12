package lease

import (
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
)

// graceCap keeps a TTL of an hour from stopping all work for an hour. It is just above the
// young period of the default TTL.
const graceCap = 11500 * time.Millisecond

// maxGuessedWait keeps a TryLock with a TTL of an hour from blocking for an hour.
const maxGuessedWait = 35 * time.Second

var errNoEpoch = errors.New("acknowledgements need the replication and stats sections of INFO, which it does not give")

// Admission judges a round for something new: a lock, a Resume or a token. It keeps out the
// servers that may have forgotten what they granted, by restarting or by being promoted.
type Admission struct {
	quorum.RestartRule
	acks int
}

// Admission returns the judge for a lock's terms. A server is young for as long as a key that
// it forgot could have lived, and a second more because INFO rounds.
func (c *Client) Admission(t *Terms) Admission {
	youngFor := c.withDrift(max(c.keyLife(t), c.LongestTTL)) + time.Second
	return Admission{quorum.RestartRule{YoungFor: youngFor, Strict: c.RestartStrict}, c.Acks}
}

// grace is the age below which a server with a past grants nothing new, even where young
// votes count. That is the time that holders have to reclaim their locks.
func (a Admission) grace() time.Duration {
	if a.Strict {
		return a.YoungFor
	}
	return min(a.YoungFor, graceCap)
}

// Bar implements round.Gatekeeper.
func (a Admission) Bar(p *node.Process, peers []*node.Process, sent time.Time) error {
	// With acknowledgements, a restart or a promotion unsettles a server for at least its grace.
	if a.acks > 0 {
		if err := a.unsettled(p, sent); err != nil {
			return err
		}
	}
	if age := p.Age(sent); age < a.grace() && (p.HadPast || a.isRollingRestart(peers, sent)) {
		return notYet("it has restarted or failed over", sent, a.grace()-age, p.Promotion != "" && !p.Witnessed)
	}
	return nil
}

// isRollingRestart reports whether a young node with no known past has one all the same. A set
// is new only if a majority is young and has none. Otherwise one that we saw restart could
// open the exception for another that we did not.
func (a Admission) isRollingRestart(peers []*node.Process, sent time.Time) bool {
	var fresh, restarted int
	for _, p := range peers {
		switch {
		case p == nil || p.Age(sent) >= a.YoungFor:
		case p.HadPast:
			restarted++
		default:
			fresh++
		}
	}
	return restarted > 0 && !quorum.Enough(fresh, len(peers))
}

// unsettled keeps a primary from granting while an earlier one's locks may be valid. Until a
// replica attached here, it may have been acknowledging that one's renewals.
func (a Admission) unsettled(p *node.Process, sent time.Time) error {
	switch {
	case p.SettledBy.IsZero():
		return errNoEpoch
	case p.Replicas < a.acks:
		return fmt.Errorf("it has %d replicas, and %d must acknowledge a lock", p.Replicas, a.acks)
	case sent.Sub(p.SettledBy) < a.YoungFor:
		return notYet("it or its replicas have changed", sent, a.YoungFor-sent.Sub(p.SettledBy), !p.WitnessedSettling)
	default:
		return nil
	}
}

// Youth implements round.Gatekeeper.
func (a Admission) Youth(b quorum.Ballot) error {
	if !a.Young(b) {
		return nil
	}
	return fmt.Errorf("yes, but it is young: it started %v ago, and counts after %v",
		max(b.Age, 0).Round(time.Second), a.YoungFor.Round(time.Second))
}

// NotYet is why a server that is in order grants nothing new.
type NotYet struct {
	why   string
	Until time.Time
	// Guessed is set if a single attempt should wait until then, as the cause may lie much
	// further back for all that this client knows.
	Guessed bool
}

func notYet(why string, now time.Time, left time.Duration, guessed bool) *NotYet {
	return &NotYet{why: why, Until: now.Add(left), Guessed: guessed && left <= maxGuessedWait}
}

func (e *NotYet) Error() string {
	return fmt.Sprintf("%s, and it grants nothing new for another %v", e.why, max(time.Until(e.Until), 0).Round(100*time.Millisecond))
}
