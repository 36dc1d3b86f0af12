package wait

import (
	"cmp"
	"context"
	"math/rand/v2"
	"time"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// state is where a waiter is. Each state has a method that returns the next one.
//
//	at first   to done if a first try wins; else to inLine, or to queued behind others
//	queued     to inLine when it is first, or to invited by the one that was
//	invited    to done if its try wins; else to the front of the queue again
//	inLine     to done, with the lock or without
//
// A waiter whose time is up, or who finds no room to wait, is done from any state.
type state uint8

const (
	queued  state = iota // behind another goroutine of this client
	invited              // to hold together with a goroutine that was ahead of it
	inLine               // first in this client's queue, and standing in the nodes' line
	done
)

// waiter is one call for a lock.
type waiter struct {
	*Client
	Request
	lease *lease.Lease // once it has won

	// last is the newest attempt that came to a verdict or, failing that, the first.
	last    *round.Round
	cleanup *round.Round // undoes the newest attempt
	slot    int          // the permit to ask for

	since     time.Time // it has waited
	seat      *seat     // in the client's queue
	wakeup    wakeup
	hasQueued bool
	full      bool  // there was no room to wait
	invalid   error // why the nodes will never take the names

	place     place
	reserving reserving
}

func newWaiter(c *Client, request Request) waiter {
	w := waiter{Client: c, Request: request}
	if request.Kind.IsPermit() {
		w.slot = rand.N(int(request.Kind))
	}
	return w
}

// wait is the one place where a waiter's state changes.
func (w *waiter) wait(ctx context.Context) {
	start, key := time.Now(), w.queueKey()
	w.since = start
	state := w.arrive(ctx, key)
	if state != done && w.MaxWait > 0 { // only now, so that the limit cannot cut the first try short
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, start.Add(w.MaxWait))
		defer cancel()
	}
	for state != done {
		switch state {
		case queued:
			state = w.awaitWakeup(ctx, key)
		case invited:
			state = w.joinHead(ctx, key)
		default:
			state = w.standInLine(ctx, key)
		}
	}
}

func (w *waiter) arrive(ctx context.Context, key queueKey) state {
	// Callers that can hold together do not queue behind each other's first try.
	tried := w.Kind != format.Exclusive && !w.queues.busy(key)
	if tried && w.tryFirst(ctx) {
		return done
	}
	w.seat, w.full = w.queues.enter(key, w.MaxWaiters)
	switch {
	case w.full:
		return done
	case w.seat != nil:
		return queued
	case tried:
		return inLine
	case w.MaxWait < 0 && w.contended.has(key):
		// The try would be refused. With a maximum wait it is made all the same, so that
		// even a very short wait gets one whole attempt.
		return inLine
	}
	if w.tryFirst(ctx) {
		w.queues.leave(key, 0)
		return done
	}
	return inLine
}

// tryFirst leaves a split vote to the line, unless the wait is too short to get there.
func (w *waiter) tryFirst(ctx context.Context) bool {
	if w.MaxWait > 0 && w.MaxWait < 2*w.leases.Nodes.Patience() {
		return w.settle(ctx)
	}
	return w.try(ctx, plain)
}

func (w *waiter) awaitWakeup(ctx context.Context, key queueKey) state {
	w.hasQueued = true
	select {
	case w.wakeup = <-w.seat.wakeup:
	case <-ctx.Done():
		return w.quitQueue(key)
	case <-w.leases.Stopping():
		return w.quitQueue(key)
	}
	w.inherit(w.wakeup.last)
	w.place = place{ticket: w.wakeup.ticket}
	if w.wakeup.party != nil {
		return invited
	}
	return inLine
}

func (w *waiter) quitQueue(key queueKey) state {
	w.inherit(w.queues.quit(key, w.seat))
	return done
}

// inherit takes the latest refusal of those ahead, as the reason why this waiter has no lock.
func (w *waiter) inherit(last *round.Round) {
	if last != nil {
		w.last = last
	}
}

// joinHead asks with the ticket of the goroutine that has just won, but with no place.
func (w *waiter) joinHead(ctx context.Context, key queueKey) state {
	w.slot = w.wakeup.slot
	if w.try(ctx, scripted) || w.interrupted(ctx) != nil {
		return done
	}
	// The ticket is spent, or a busy client could stay at the front of the line for good.
	w.place = place{}
	w.seat = w.queues.reenter(key)
	if w.seat != nil {
		return queued
	}
	return inLine
}

// interrupted returns what has ended the wait from outside, if anything.
func (w *waiter) interrupted(ctx context.Context) error {
	select {
	case <-w.leases.Stopping():
		return errs.ErrClosed
	default:
		return cmp.Or(w.invalid, ctx.Err())
	}
}

// verdict is that of the last attempt, or Pending if there has been none.
func (w *waiter) verdict() quorum.Vote {
	if w.last == nil {
		return quorum.Pending
	}
	return w.last.Worst().Verdict
}
