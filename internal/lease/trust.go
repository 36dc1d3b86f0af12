package lease

import (
	"errors"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// Which yeses a renewal may count. A node is a backer of a name if its yes to the last
// granted round counted.

var (
	errRestarted = errors.New("yes, but it has restarted since the last renewal")
	errReplaced  = errors.New("yes, but another primary has taken its place")
	errDoubted   = errors.New("yes, but the lock was put back there, perhaps after its grace")
)

// distrust returns why a yes does not count toward keeping the lease, or nil.
//
// A server whose reign began after trusts may have forgotten its yes to a rival whose round is
// still open. If our lock rested on it, our key could lapse on another node, which would then
// complete the rival's majority. A backer gave no such yes, as it had our value.
func (p *part) distrust(from int, process *node.Process, trusts time.Time) error {
	switch {
	case process.Reign.Precedes(p.reigns.on(from)): // we have moved on, and our key there would lapse
		return errReplaced
	case p.doubted.Has(from):
		return errDoubted
	case process.Since.After(trusts) && !p.isBacker(from):
		return errRestarted
	default:
		return nil
	}
}

// count is distrust for an answer to a round, whose backers it collects.
func (p *part) count(from int, answer *node.Answer, trusts time.Time, backers *node.Mask) error {
	if answer.Vote != quorum.Yes {
		return nil
	}
	err := p.distrust(from, answer.Process, trusts)
	if err == nil {
		p.reigns.set(from, answer.Process.Reign)
		backers.Add(from)
	}
	return err
}

func (p *part) isBacker(from int) bool { return p.backers.Load().Has(from) }

// back makes a granted round's backers the name's. Its late answers are still added to them.
// A node that the round did without is from now on like any other that lacked the value.
func (p *part) back(backers *node.Mask) {
	p.backers.Store(backers)
	p.doubted.Keep(backers)
	p.refused.Keep(backers)
}

// trustedBy returns the time by which a server's reign must have begun, for renewals to count it
// after a round that was sent at sent is granted. That round's keys outlast any rival's round
// that was open then.
func (l *Lease) trustedBy(sent time.Time) time.Time {
	// Except that a rival with a longer TTL can keep its round open for longer.
	return sent.Add(-max(0, min(l.client.LongestTTL, l.client.longestRound())-l.terms.TTL))
}

// trustNewSet lets a lock that was won by the rule's exception be renewed. It rests on new
// servers, and we may only now be hearing of some. It needs l.mu.
func (l *Lease) trustNewSet(won *round.Round, now time.Time) {
	strict := quorum.RestartRule{YoungFor: l.client.Admission(&l.terms).YoungFor, Strict: true}
	for i := range won.Parts {
		ballots := won.Parts[i].Ballots
		if strict.Result(ballots) == quorum.Won {
			continue
		}
		l.trustsServersUpBy = now.Add(l.client.Nodes.Timeout)
		for j, b := range ballots {
			if b.Vote == quorum.Yes {
				l.parts[i].firstBackers.Add(j)
			}
		}
	}
}

// wasOpenTooLong bounds a round for a new lock where TTLs differ, which trustedBy relies on.
func (c *Client) wasOpenTooLong(sent, now time.Time) bool {
	return c.LongestTTL != 0 && clock.Left(now, sent.Add(c.longestRound())) <= 0
}

func (c *Client) longestRound() time.Duration { return c.Nodes.IOTimeout() }
