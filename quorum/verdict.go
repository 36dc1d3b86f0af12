package quorum

import (
	"cmp"
	"slices"
)

// A verdict is the answer of a whole set of nodes, in the words of a single one:
// Pending until it is certain, then Yes, No, or Unknown if too few could answer.

// Answered reports whether a majority has said yes or no.
func (t Tally) Answered() bool { return Enough(t.Yes+t.No, t.nodes()) }

// Verdict decides a round about a lock that we hold. It is No only when so many
// nodes lack the lock that no majority can have it.
func (t Tally) Verdict() Vote {
	nodes := t.nodes()
	switch {
	case Enough(t.Yes, nodes):
		return Yes
	case !Enough(nodes-t.No, nodes):
		return No
	case Enough(t.Yes+t.Pending, nodes), !Enough(nodes-t.No-t.Pending, nodes):
		return Pending // the nodes still to answer could make it Yes, or No
	default:
		return Unknown
	}
}

// Grant decides a round for a new lock or token. A round that is lost stays Pending
// until the reason is certain too: No for a rival, or Unknown for want of nodes.
func (t Tally) Grant() Vote {
	switch {
	case Enough(t.Yes, t.nodes()):
		return Yes
	case Enough(t.Yes+t.Pending, t.nodes()):
		return Pending
	case t.No > 0 && t.Answered():
		return No
	case t.Pending > 0 && Enough(t.Yes+t.No+t.Pending, t.nodes()):
		return Pending
	default:
		return Unknown
	}
}

// Backed returns the greatest figure that a majority of the nodes reaches, given the
// figures of at least a majority. It sorts them.
func Backed[T cmp.Ordered](figures []T, nodes int) T {
	slices.Sort(figures)
	return figures[len(figures)-Majority(nodes)]
}
