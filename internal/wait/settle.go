package wait

import (
	"context"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

const (
	// maxAttempts bounds the rounds spent on settling a split vote.
	maxAttempts = 12
	// maxBackOff caps the pause between them.
	maxBackOff = 200 * time.Millisecond
	// steadyAttempts is how often the same values must be in the way to be no mere rivals,
	// whose values change with each round.
	steadyAttempts = 4
	// graceMargin is waited past the end of a grace.
	graceMargin = 10 * time.Millisecond
	// recoverWithin is how long a caller lets nodes that were down show that they are back.
	recoverWithin = 250 * time.Millisecond
)

// settle takes a lock if nobody has it, and does not wait for a holder. On a free name that
// is one round.
//
// A refusal does not show that anyone holds the lock, as rivals may each have got a share
// of the nodes. So settle asks again, after random pauses, until it wins or sees who did.
func (w *waiter) settle(ctx context.Context) bool {
	w.ask(ctx)
	if w.lease == nil && w.verdict() == quorum.No && w.Kind == format.Exclusive {
		w.try(ctx, scripted) // to see what is in the way
	}
	var seen []string
	for attempt, steady := 1, 0; w.lease == nil && w.verdict() == quorum.No; attempt++ {
		before, refused := seen, w.last
		obstacles, isHolder := obstaclesOf(refused.Worst())
		seen, steady = obstacles, steady+1
		if !slices.Equal(seen, before) {
			steady = 1
		}
		// If we won some of several names, we may be what the other one gives up for.
		if (isHolder && !wonSome(refused)) || steady == steadyAttempts || attempt == maxAttempts {
			break
		}
		took := max(w.leases.Nodes.Now().Sub(refused.Sent), time.Millisecond)
		if !pause.About(ctx, w.leases.Stopping(), min(took<<attempt, max(maxBackOff, 4*took))) {
			break
		}
		w.try(ctx, scripted)
	}
	return w.lease != nil
}

// ask makes the first attempt, and repeats it once if it failed on old news. The attempt after
// a grace counts as a first one, so that one slow reply does not waste the whole wait.
func (w *waiter) ask(ctx context.Context) {
	for start, first := time.Now(), true; !w.try(ctx, plain); {
		switch {
		case first && w.worthRepeating(ctx): // before any wait, as a minority's grace must delay nobody
			first = false
		case w.MaxWait == 0 && w.awaitFoundGrace(ctx, start):
			first = true
		default:
			return
		}
	}
}

// obstaclesOf returns the distinct things that the nodes said are in the way, and whether a
// majority named the same one, which is then no mere rival.
func obstaclesOf(refused *round.Part) (obstacles []string, isHolder bool) {
	counts := make(map[string]int, len(refused.Ballots))
	for reply := range refused.Replies(quorum.No) {
		said := scripts.ReadAcquire(reply)
		counts[said.Obstacle]++
		obstacles = append(obstacles, said.Obstacle)
		isHolder = isHolder || (said.FreeSlots == "" && quorum.Enough(counts[said.Obstacle], len(refused.Ballots)))
	}
	slices.Sort(obstacles)
	return slices.Compact(obstacles), isHolder
}

// awaitFoundGrace sits out a grace that the client found on connecting. Otherwise a program's
// first call on a new server would fail, and a nightly job would miss its run after a failover.
// It reports whether to try again, which is due after a heartbeat at most, as a failover may turn
// out to have lost nothing.
func (w *waiter) awaitFoundGrace(ctx context.Context, start time.Time) bool {
	if w.last == nil || w.interrupted(ctx) != nil {
		return false
	}
	end := w.last.FoundGrace()
	return !end.IsZero() && end.Sub(start) <= reign.LongestSilentWait &&
		pause.For(ctx, w.leases.Stopping(), min(max(time.Until(end), 0)+graceMargin, heartbeat))
}

// worthRepeating reports whether an attempt that nobody refused failed only on old news: it
// paid to learn that a node is silent, or it skipped nodes that are back by now.
func (w *waiter) worthRepeating(ctx context.Context) bool {
	if verdict := w.verdict(); verdict != quorum.Unknown {
		return verdict == quorum.Yes // but too late
	}
	for start := time.Now(); !w.leases.Nodes.MajorityUp(w.last.Worst().Key); {
		if time.Since(start) >= recoverWithin || !pause.For(ctx, w.leases.Stopping(), recoverWithin/50) {
			return false
		}
	}
	return true
}
