package lease

import (
	"errors"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// What a lease does about servers that have restarted, and so may have forgotten.

var errRestarted = errors.New("yes, but it has restarted since the last renewal")

// RestartRule returns the judge of a round for a new lock or token. A server is young for
// as long as a key that it forgot could have lived, and a second more because INFO rounds.
func (c *Client) RestartRule(t *Terms) quorum.RestartRule {
	if c.RestartOff {
		return quorum.RestartRule{}
	}
	return quorum.RestartRule{YoungFor: c.withDrift(max(c.keyLife(t), c.LongestTTL)) + time.Second, Strict: c.RestartStrict}
}

// distrust keeps a renewal from counting a server that started after trusts.
//
// Such a server may have forgotten its yes to a rival whose round is still open. If our
// lock rested on it, our key could lapse on another node, which would then complete the
// rival's majority.
func (c *Client) distrust(answer *node.Answer, trusts time.Time) error {
	if answer.Vote == quorum.Yes && !c.RestartOff && answer.Process.UpBy.After(trusts) {
		return errRestarted
	}
	return nil
}

// trust lets renewals count the servers that were up when a granted round was sent. That
// round's keys outlast any rival's round that was open then. It needs l.mu.
func (l *Lease) trust(sent time.Time) {
	// Except that a rival with a longer TTL can keep its round open for longer.
	longer := max(0, min(l.client.LongestTTL, l.client.longestRound())-l.terms.TTL)
	if trusts := sent.Add(-longer); trusts.After(l.trustsServersUpBy) {
		l.trustsServersUpBy = trusts
	}
}

// trustNewSet lets a lock that was won by the rule's exception be renewed. It rests on new
// servers, and we may only now be hearing of some. It needs l.mu.
func (l *Lease) trustNewSet(won *round.Round, now time.Time) {
	strict := l.client.RestartRule(&l.terms)
	strict.Strict = true
	if strict.Result(won.Worst().Ballots) != quorum.Won {
		l.trustsServersUpBy = now.Add(l.client.Nodes.Timeout)
	}
}

// wasOpenTooLong bounds a round for a new lock where TTLs differ, which trust relies on.
func (c *Client) wasOpenTooLong(sent, now time.Time) bool {
	return c.LongestTTL != 0 && clock.Left(now, sent.Add(c.longestRound())) <= 0
}

func (c *Client) longestRound() time.Duration { return c.Nodes.IOTimeout() }
