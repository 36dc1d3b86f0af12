package pace

import (
	"container/list"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/reign"
)

// keepIdle is how long a queue is kept without callers, and a refusal is believed.
const keepIdle = time.Second

// errUnanswered is the reason when a caller leaves while the limit may have room.
var errUnanswered = fmt.Errorf("%w: the nodes have yet to answer", errs.ErrNoQuorum)

// caller is a call that has no verdict yet.
type caller struct {
	came     time.Time
	deadline time.Time // zero for none
	verdict  chan verdict
	in       *list.List // nil once it has its verdict
	place    *list.Element
}

// verdict is an error, or the time of the caller's slot.
type verdict struct {
	due        time.Time
	retryAfter time.Duration
	err        error
}

// queue is one client's callers of one limit. It has no goroutine: each event changes it
// under the mutex, and then calls stepAndUnlock.
type queue struct {
	engine  *core.Client
	pacer   *pacer
	id      queueID
	key     string
	need    reign.Need
	oneNode bool

	mu       sync.Mutex
	waiting  list.List // the callers that wait for a slot, oldest first
	trying   list.List // those that wait only for the nodes' answer
	granted  grantedSlots
	claimer  claimer
	lastCall time.Time // when one last came or was admitted
	timer    *time.Timer
	alarm    time.Time // when the timer fires; zero if it will not
	dropped  bool
}

// arriveAndUnlock returns a caller that is queued, or else its verdict.
func (q *queue) arriveAndUnlock(ctx context.Context, waits bool) (*caller, verdict) {
	now := q.engine.Nodes().Now()
	q.lastCall = now
	defer q.stepAndUnlock(now)
	if q.waiting.Len()+q.trying.Len() == 0 {
		if due, taken := q.granted.take(now, now, waits); taken {
			q.claimer.keepsUp = waits
			return nil, verdict{due: due}
		}
	}
	c := &caller{came: now, verdict: make(chan verdict, 1), in: &q.trying}
	if waits {
		c.in = &q.waiting
		c.deadline, _ = ctx.Deadline()
	}
	c.place = c.in.PushBack(c)
	return c, verdict{}
}

// leave returns why the caller has no slot, or nil if its verdict has come after all.
func (q *queue) leave(c *caller) error {
	q.mu.Lock()
	now := q.engine.Nodes().Now()
	defer q.stepAndUnlock(now)
	if c.in == nil {
		return nil
	}
	c.in.Remove(c.place)
	switch {
	case q.claimer.outage != nil:
		return q.claimer.outage
	case q.claimer.open && len(q.granted.stretches) == 0 && !q.claimer.lastSeen.free.After(now):
		return errUnanswered
	default:
		return ErrLimited
	}
}

func (q *queue) ring() {
	q.mu.Lock()
	q.alarm = time.Time{}
	q.stepAndUnlock(q.engine.Nodes().Now())
}

// stepAndUnlock does all that can be done now, and sets the timer for the rest.
func (q *queue) stepAndUnlock(now time.Time) {
	q.serve(&q.waiting, now)
	if q.waiting.Len() == 0 {
		q.serve(&q.trying, now)
	}
	if q.trying.Len() > 0 {
		if next := q.nextSlot(now); next.Sub(now) > q.moment() {
			q.refuseTries(verdict{retryAfter: next.Sub(now), err: ErrLimited})
		}
	}
	claim, notBefore := q.plan(now, q.engine.Nodes().Clock)
	q.arm(now, notBefore)
	q.mu.Unlock()
	if claim != nil {
		q.send(claim)
	}
}

// The methods below need q.mu.

func (q *queue) serve(callers *list.List, now time.Time) {
	for callers.Len() > 0 {
		c, waits := first(callers), callers == &q.waiting
		due, taken := q.granted.take(c.came, now, waits)
		if !taken {
			return
		}
		q.lastCall, q.claimer.keepsUp = now, waits
		c.decide(verdict{due: due})
	}
}

func (q *queue) refuseTries(v verdict) {
	for q.trying.Len() > 0 {
		first(&q.trying).decide(v)
	}
}

// nextSlot returns when a caller that comes now could next have a slot, if that is known to be later.
func (q *queue) nextSlot(now time.Time) time.Time {
	switch o := &q.claimer.lastSeen; {
	case len(q.granted.stretches) > 0 && q.waiting.Len() == 0:
		return q.granted.stretches[0].due
	case q.waiting.Len() > 0 || now.Sub(o.at) < keepIdle:
		return o.free
	default:
		return time.Time{}
	}
}

// moment is how long a caller that does not wait may be kept for a slot. Several nodes are asked for
// slots a little late, to allow for the way there, so the last of a burst is due a little late too.
func (q *queue) moment() time.Duration {
	if q.oneNode {
		return 0
	}
	return min(q.id.limit.interval/4, share+2*q.pacer.claimTime())
}

// arm has the timer fire no later than it is needed. Firing early does no harm.
func (q *queue) arm(now, claimAt time.Time) {
	idle := q.waiting.Len()+q.trying.Len() == 0 && !q.claimer.open
	at := now.Add(keepIdle)
	switch {
	case q.dropped:
		return
	case idle && q.engine.Nodes().Closed(), idle && now.Sub(q.lastCall) >= keepIdle && (q.granted.next(now, now) == nil || !q.granted.isBooked(now)):
		q.pacer.drop(q)
		return
	case q.waiting.Len()+q.trying.Len() > 0 && len(q.granted.stretches) > 0:
		at = q.granted.stretches[0].due
	}
	if !claimAt.IsZero() && claimAt.Before(at) {
		at = claimAt
	}
	switch {
	case q.timer == nil:
		q.timer = time.AfterFunc(at.Sub(now), q.ring)
	case q.alarm.IsZero() || at.Before(q.alarm):
		q.timer.Reset(at.Sub(now))
	default:
		return
	}
	q.alarm = at
}

func (c *caller) decide(v verdict) {
	c.in.Remove(c.place)
	c.in = nil
	c.verdict <- v
}

func first(callers *list.List) *caller { return callers.Front().Value.(*caller) }
