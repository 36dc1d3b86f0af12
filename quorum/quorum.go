// Package quorum counts the votes of Redis nodes. It does no I/O and reads no
// clock.
package quorum

// Vote is one node's answer to one request.
type Vote uint8

// The votes.
const (
	Pending Vote = iota // no answer yet
	Yes                 // the node did what was asked
	No                  // the node refused: the key is not ours
	Unknown             // an error; the request may or may not have been applied
)

// String returns the vote's name in lower case.
func (v Vote) String() string {
	switch v {
	case Pending:
		return "pending"
	case Yes:
		return "yes"
	case No:
		return "no"
	default:
		return "unknown"
	}
}

// Ballot is a node's vote, and the server behind it. A round
// has one ballot for each configured node, reachable or not.
type Ballot struct {
	Vote Vote
	// Server identifies the process that answered. Empty matches no other.
	Server string
}

// Majority returns the number of votes that wins among n configured nodes.
func Majority(n int) int { return n/2 + 1 }

// Enough reports whether count is a majority of the configured nodes.
func Enough(count, nodes int) bool { return count >= Majority(nodes) }

// Tally is the number of votes of each kind.
type Tally struct{ Yes, No, Unknown, Pending int }

// Count tallies ballots. A server's second vote counts as Unknown.
func Count(ballots []Ballot) Tally {
	var t Tally
	for i := range ballots {
		switch vote := ballots[i].Vote; {
		case vote == Pending:
			t.Pending++
		case vote == Unknown || Duplicate(ballots, i):
			t.Unknown++
		case vote == Yes:
			t.Yes++
		default:
			t.No++
		}
	}
	return t
}

func (t Tally) nodes() int { return t.Yes + t.No + t.Unknown + t.Pending }

// Duplicate reports whether ballots[i] is a yes or no from a server whose vote
// another ballot carries. A yes outranks a no, because a server that is asked
// twice refuses the key that it has just granted.
func Duplicate(ballots []Ballot, i int) bool {
	b := &ballots[i]
	if b.Server == "" || (b.Vote != Yes && b.Vote != No) {
		return false
	}
	for j := range ballots {
		other := &ballots[j]
		outranks := (other.Vote == b.Vote && j < i) || (other.Vote == Yes && b.Vote == No)
		if outranks && other.Server == b.Server {
			return true
		}
	}
	return false
}
