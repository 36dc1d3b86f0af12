package wait

import (
	"context"
	"math/rand/v2"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/internal/lease"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// maxClashes bounds the attempts that one try spends on finding a permit's slot.
const maxClashes = 32

// command is how an exclusive lock is asked for. The other kinds always take the script.
type command bool

const (
	plain    command = true  // SET NX, the cheapest
	scripted command = false // whose refusal says what is in the way
)

// try makes an attempt, and reports whether the waiter has the lock. If a permit is refused
// only because its slot is taken, it asks for a free one at once.
func (w *waiter) try(ctx context.Context, how command) bool {
	for range maxClashes {
		if w.attempt(ctx, how) != quorum.No || !w.Kind.IsPermit() {
			break
		}
		slots, sure := freeSlots(w.last, quorum.No)
		if len(slots) > 0 {
			w.slot = slots[rand.N(len(slots))] // at random, so that rivals spread out
		}
		if !sure {
			break
		}
	}
	return w.lease != nil
}

// attempt runs one round, undoes it unless it wins, and returns its verdict.
func (w *waiter) attempt(ctx context.Context, how command) quorum.Vote {
	defer w.wakeup.arrived()
	names := int64(len(w.Names))
	if !w.asking.TryAcquire(names) {
		w.wakeup.arrived() // the head has its lock, and must not wait behind a flood
		if w.asking.Acquire(ctx, names) != nil {
			return quorum.Pending
		}
	}
	defer w.asking.Release(names)
	if w.interrupted(ctx) != nil {
		return quorum.Pending
	}
	a := w.leases.Acquire(&lease.Request{
		Terms: w.Terms, Label: w.Label, Slot: w.slot,
		Plain: bool(how), Line: w.lineCall(), Impatient: w.MaxWait != 0,
	})
	w.wakeup.arrived()
	w.lease = a.Wait(ctx)

	verdict := a.Round.Worst().Verdict
	if verdict != quorum.Pending || w.last == nil {
		w.last = a.Round
	}
	if w.lease == nil {
		w.checkHopeless(a.Round)
		w.settleTicket(a.Round)
		w.cleanup = a.Undo(w.ticketsAfter(a.Round))
	}
	return verdict
}

// checkHopeless ends a wait that time would not help: for a name that a Cluster will never take,
// or on servers that cannot be dated or refuse the password.
func (w *waiter) checkHopeless(failed *round.Round) {
	worst := failed.Worst()
	if worst.Verdict != quorum.Unknown {
		return
	}
	if worst.Hopeless() {
		w.invalid = worst.Explain(errs.ErrNoQuorum)
	}
	if failed.CrossSlot() {
		w.invalid = errs.ErrStrayBrace
	}
}

// wonSome reports whether a majority granted any of a round's names.
func wonSome(r *round.Round) bool {
	for i := range r.Parts {
		if r.Parts[i].Verdict == quorum.Yes {
			return true
		}
	}
	return false
}
