package lease

import (
	"time"

	"github.com/goredlock/go-redlock/internal/node"
)

// standing is where one node stands with one name of a lease.
//
//	             says no                  a heal is sent
//	any state -------------> lacking ----------------------> outsider
//	             its yes counts           the yes runs out
//	any state -------------> backer -----------------------> outsider   (from leaving and cleared too)
//	                          |   ^
//	        a recall is sent  v   |  the recall fails
//	                         leaving ----------------------> cleared
//	                                   the recall succeeds
type standing uint8

const (
	// An outsider's yes counts only after its grace, as it may have forgotten a yes to a rival.
	outsider standing = iota
	// A lacking node is an outsider that has said that it lacks the value. It is to be healed.
	lacking
	// A backer gave a yes that we still rely on. It has had our value since, or else it has
	// forgotten it and is in its grace. So it has granted no rival, and its yes counts even then.
	backer
	// A leaving node is a backer with a new primary, whose old one is being asked to keep our key.
	leaving
	// A cleared node is such a backer, whose old primary has agreed.
	cleared
)

// event is something that changes a node's standing.
type event uint8

const (
	counted event = iota
	refused
	ranOut
	healSent
	recallSent
	recallFailed
	recallKept
)

// after is the one place where a standing changes.
func (s standing) after(e event) standing {
	switch {
	case e == counted, e == recallFailed && s == leaving:
		return backer
	case e == refused:
		return lacking
	case e == ranOut && s.backs(), e == healSent && s == lacking:
		return outsider
	case e == recallSent && s == backer:
		return leaving
	case e == recallKept && s == leaving:
		return cleared
	default:
		return s
	}
}

func (s standing) backs() bool { return s >= backer }

// voter is what a lease knows of one node, for one name.
type voter struct {
	standing
	from *node.Process // gave its latest yes that counted
	// past is how long after the lease's own validity that yes runs out. It is often negative.
	past time.Duration
}

func (v *voter) see(e event) { v.standing = v.after(e) }
