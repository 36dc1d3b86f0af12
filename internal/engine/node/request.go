package node

import (
	"math/bits"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Kind sets a request's priority, and what becomes of it when the node fails.
type Kind uint8

const (
	// Acquire waits behind the other kinds, and is refused when the queue is full.
	Acquire Kind = iota
	// Upkeep serves a lock that is held.
	Upkeep
	// Release is answered once like the others, but sent again until it succeeds.
	Release
)

// Request is one thing to ask of any number of nodes. Each answers exactly once.
// It must not be changed after the first [Node.Send].
type Request struct {
	Kind Kind
	Key  string
	Call scripts.Call
	// Plain, if set, is a SET NX to try in place of Call. It cannot be repeated.
	Plain []any
	// Deadline is when the request is no longer worth sending.
	Deadline time.Time
	Trail    *Trail
	// Undoes, if set, limits a release to the nodes that may have applied that request.
	Undoes *Request
	// Listener may be nil.
	Listener Listener

	applied Mask
}

// Listener is told a node's answer. The node may be locked meanwhile, so Hear
// must not block or send.
type Listener interface {
	Hear(node int, answer Answer)
}

// Answer is what one node made of a request.
type Answer struct {
	Vote  quorum.Vote
	Reply scripts.Reply
	// Err is set when Vote is Unknown.
	Err error
	// Server is the process that answered, or nil if none did.
	Server *Server
	// Reached is set if Err comes from a server that might have voted.
	Reached bool

	unapplied bool // an Unknown that is sure to have changed nothing
}

func unknown(err error) Answer {
	// A wrong password keeps a node out of our reach for good, as a partition would.
	reached := isReply(err) && !redis.IsAuthError(err)
	return Answer{Vote: quorum.Unknown, Err: err, Reached: reached}
}

func (r *Request) tell(node int, answer Answer) {
	if r.Listener != nil {
		r.Listener.Hear(node, answer)
	}
}

// Trail links the requests that one caller makes about one key, so that its
// release goes to every node that was asked, and is the last thing to go there.
type Trail struct {
	asked Mask
	ended atomic.Bool
}

// End withdraws all of the trail's unsent requests but its releases.
func (t *Trail) End() { t.ended.Store(true) }

// Mask is a set of node indexes that is safe for concurrent use.
type Mask struct{ bits atomic.Uint32 }

// MaxNodes is the number of indexes that a Mask can hold.
const MaxNodes = 32

// Add puts a node in the set, and reports whether it was not there.
func (m *Mask) Add(node int) bool { return m.bits.Or(1<<node)&(1<<node) == 0 }

// Remove takes a node out of the set, and reports whether it was there.
func (m *Mask) Remove(node int) bool { return m.bits.And(^(1<<node))&(1<<node) != 0 }

// Has reports whether a node is in the set.
func (m *Mask) Has(node int) bool { return m.bits.Load()&(1<<node) != 0 }

// Empty reports whether the set has no node.
func (m *Mask) Empty() bool { return m.bits.Load() == 0 }

func (m *Mask) count() int { return bits.OnesCount32(m.bits.Load()) }
