package engine

import (
	"context"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/quorum"
)

const (
	// maxLooks bounds the rounds spent on settling a split vote.
	maxLooks = 12
	// maxBackOff caps the pause between them.
	maxBackOff = 200 * time.Millisecond
	// steadyLooks is how often the same values must be in the way to be no mere
	// rivals, whose values change with each round.
	steadyLooks = 4
	// recoverWithin is how long an attempt lets nodes that were down show that
	// they are back.
	recoverWithin = 250 * time.Millisecond
)

// try makes one attempt, as the caller sees it. That is one SET on each node,
// unless it is refused.
//
// A refusal does not show that anyone holds the lock: rivals may each have got
// part of it. So try asks again, after random pauses, until it wins or sees who did.
func (b *bid) try(ctx context.Context) bool {
	if b.attempt(ctx, true) {
		return true
	}
	if b.last == nil {
		return false
	}
	if b.last.verdict != refused && (!b.worthRepeating(ctx) || b.attempt(ctx, true)) {
		return b.lease.begun()
	}
	var seen obstacles
	for look, steady := 0, 0; look < maxLooks && b.last.verdict == refused; look++ {
		if look > 0 {
			took := max(b.Now().Sub(b.last.sent), time.Millisecond)
			if !sleep(ctx, b.stopping, jitter(min(took<<look, max(maxBackOff, 4*took)))) {
				return false
			}
		}
		b.pickSlot()
		if b.attempt(ctx, false) {
			return true
		}
		before := seen
		// One that has some of several names may itself be what the other gives up for.
		partly := slices.ContainsFunc(b.latest, func(r *round) bool { return r.verdict == granted })
		if seen = b.last.obstacles(b.Kind); seen.settled() && !partly {
			return false
		}
		if steady++; !seen.sameAs(before) {
			steady = 1
		}
		if steady == steadyLooks {
			return false
		}
	}
	return false
}

// worthRepeating reports whether a round that nobody refused failed only on old
// news: it paid to learn that a node is silent, or skipped nodes that are back.
func (b *bid) worthRepeating(ctx context.Context) bool {
	if b.last.verdict != unreached {
		return b.last.verdict == granted
	}
	for start := time.Now(); !b.majorityUp(); {
		if time.Since(start) >= recoverWithin || !sleep(ctx, b.stopping, recoverWithin/50) {
			return false
		}
	}
	return true
}

func (e *Engine) majorityUp() bool {
	up := 0
	for _, n := range e.set.Nodes {
		if n.Up() {
			up++
		}
	}
	return up >= quorum.Majority(len(e.set.Nodes))
}
