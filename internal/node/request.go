package node

import (
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// Kind sets a request's priority, and what becomes of it when the node fails.
type Kind uint8

const (
	// Query is any request that has no trail to keep to, such as a poll or a forced release.
	Query Kind = iota
	// Lookup is a Query for a record. Its answer also shows any eviction, which may be why a record is missing.
	Lookup
	// Acquire may store a hold.
	Acquire
	// Renew is a renewal by the watchdog.
	Renew
	// Extend is a renewal that a caller asked for.
	Extend
	// Heal puts a hold back on a node.
	Heal
	// Release goes to each node that its trail has asked. It is answered once like the
	// others, but it is sent again until it succeeds.
	Release
	// Undo is a Release that skips the nodes which refused the trail's Acquire.
	Undo
	// Leave is a Release that also gives up a place in the line. That may date from any
	// earlier attempt, so it goes to every node.
	Leave
)

// priority is lowest for what goes first.
//
// Only requests of one priority keep their order. All that can make or end a hold have
// the last. A renewal can do neither, so it may pass them, even those about its own name:
// otherwise enough callers of that name could hold it up until the lock was lost.
type priority uint8

const ordered priority = 2

const priorities = int(ordered) + 1

func (k Kind) priority() priority {
	switch k {
	case Renew:
		return 0
	case Extend: // callers can send any number of these
		return 1
	default:
		return ordered
	}
}

func (k Kind) stores() bool { return k == Acquire || k == Heal }
func (k Kind) renews() bool { return k == Renew || k == Extend }
func (k Kind) frees() bool  { return k == Release || k == Undo || k == Leave }

// Request is one thing to ask of any number of nodes. Each answers exactly once.
// It must not be changed after the first [Node.Send].
type Request struct {
	Key  string
	Call scripts.Call
	// Args is optional: see [transport.Command].
	Args []any
	// Deadline is when the request is no longer worth sending.
	Deadline time.Time
	// Trail may be nil for a Query, a Lookup or a Leave.
	Trail    *Trail
	Listener Listener
	// Need is set if a lock may come to rely on a yes. Sent must then be set too, to a time
	// before the request was queued.
	Need *reign.Need
	Sent *time.Time
	// Reclaimer is set for a renewal.
	Reclaimer Reclaimer
	Kind      Kind

	withdrawn atomic.Bool
}

// Encode spares each node the work of making the request's command.
func (r *Request) Encode() {
	if r.Args == nil {
		r.Args = r.Call.Command(false)
	}
}

// Withdraw drops the request from the queues that still have it, unless it is a release.
func (r *Request) Withdraw() { r.withdrawn.Store(true) }

// Listener is told each node's answer, which it must not keep or change. It must not block.
type Listener interface {
	Hear(node int, answer *Answer)
}

// Reclaimer turns a renewal into a reclaim, for a server that may have forgotten the hold.
type Reclaimer interface {
	// Reclaim returns the call to send to a process that is in its grace, or nil to send the
	// renewal as it is. It must not block.
	Reclaim(key string, node int, to *Process) scripts.Call
}

// asksForNew reports whether it is for a lock, a Resume or a token.
func (r *Request) asksForNew() bool { return r.Need != nil && !r.Kind.renews() }

// Answer is what one node made of a request.
type Answer struct {
	Vote  quorum.Vote
	Reply scripts.Reply
	// Err is set when Vote is Unknown.
	Err error
	// Process is the one that answered, or nil if none did.
	Process *Process
}

// answerFor turns a result into a vote. An error is never a no: the command may have run.
func answerFor(result *transport.Result, from *Process) Answer {
	answer := Answer{Vote: quorum.No, Reply: result.Reply, Process: from}
	if result.Err != nil {
		answer.Vote, answer.Err = quorum.Unknown, result.Err
	} else if result.Reply.Status == scripts.Granted {
		answer.Vote = quorum.Yes
	}
	return answer
}

func unknown(err error) *Answer { return new(answerFor(&transport.Result{Err: err}, nil)) }

// Trail links the requests about one value under one key. With it, a release goes to
// every node that may have the value, and is the last thing to go there, unless a Cluster redirects a swap.
type Trail struct {
	asked   Mask // the nodes that were sent a request which stores the value
	refused Mask // those that said no to its Acquire
	storing Mask // those that have yet to answer a request which stores it
	ended   atomic.Bool
}

// End drops all of the trail's unsent requests, now and later, except its releases and a Resume's swap.
func (t *Trail) End() { t.ended.Store(true) }

// MayBeStored reports whether any node was sent the value, and may have stored it.
func (t *Trail) MayBeStored() bool { return t.asked.Len() > 0 }

// Storing reports whether a node has yet to answer a request that stores the value.
func (t *Trail) Storing(node int) bool { return t.storing.Has(node) }

// needless returns the answer to a request that is not worth sending to a node, or nil.
func (r *Request) needless(node int, left time.Duration) *Answer {
	switch {
	case left <= 0:
		return tooLate
	case r.Kind == Leave:
	case r.Kind.frees():
		if !r.Trail.asked.Has(node) || (r.Kind == Undo && r.Trail.refused.Has(node)) {
			return nothingToFree
		}
	case r.withdrawn.Load(), r.Trail != nil && r.Trail.ended.Load() && !r.swaps():
		return tooLate
	}
	return nil
}

// swaps reports whether it replaces a value that was handed over, which nothing else would remove.
func (r *Request) swaps() bool {
	_, swaps := r.Call.(scripts.Swap)
	return swaps
}

// sentTo and answeredBy keep the trail up to date.
func (e *entry) sentTo(node int) {
	if e.Kind.stores() {
		e.Trail.asked.Add(node)
	}
	e.early = e.Kind.renews() && e.Trail.Storing(node)
}

func (r *Request) answeredBy(node int, result *transport.Result) {
	switch {
	case r.Kind == Heal: // in case the answer to the Acquire came after this was sent
		r.Trail.asked.Add(node)
	case r.Kind != Acquire:
	case result.Unapplied:
		r.Trail.asked.Remove(node)
	case result.Err == nil && result.Reply.Status != scripts.Granted:
		r.Trail.refused.Add(node)
	}
}
