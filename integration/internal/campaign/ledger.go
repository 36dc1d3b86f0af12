package campaign

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ledger knows who holds each name, by the callers' own word.
type ledger struct {
	mu           sync.Mutex
	names        [names]entry
	sum          totals
	longestPause time.Duration
}

type entry struct {
	holders     []context.Context
	taken, left time.Time // the last time of each
}

type totals struct {
	holds         int
	seconds       int // holds that began while another's context was live
	firstSecond   string
	lost          int // holds whose context ended in a loss
	failedUnlocks int // of the other holds
}

func (s totals) String() string {
	return fmt.Sprintf("%d holds, %d second holders, %d locks lost, %d other unlocks failed", s.holds, s.seconds, s.lost, s.failedUnlocks)
}

// enter notes a new holder, by its lock's context.
func (l *ledger) enter(name int, holder context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e, now := &l.names[name], time.Now()
	l.sum.holds++
	// A context that is live now was live a moment ago, so the newcomer's is read last.
	if slices.ContainsFunc(e.holders, live) && live(holder) {
		if l.sum.seconds == 0 {
			l.sum.firstSecond = fmt.Sprintf("name %d at %s, %v after it was last taken", name, now.Format(time.StampMilli), now.Sub(e.taken))
		}
		l.sum.seconds++
	}
	if len(e.holders) == 0 && !e.left.IsZero() {
		l.longestPause = max(l.longestPause, now.Sub(e.left))
	}
	e.holders = append(e.holders, holder)
	e.taken = now
}

func live(holder context.Context) bool { return holder.Err() == nil }

// leave must be called before the holder unlocks.
func (l *ledger) leave(name int, holder context.Context) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := &l.names[name]
	e.holders = slices.DeleteFunc(e.holders, func(other context.Context) bool { return other == holder })
	e.left = time.Now()
}

// record notes how a hold ended.
func (l *ledger) record(lost bool, unlockErr error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if lost {
		l.sum.lost++
	} else if unlockErr != nil {
		l.sum.failedUnlocks++
	}
}

func (l *ledger) totals() totals {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.sum
}

// takeLongestPause returns the longest time, since the last call, that a name had no
// holder. Every name always has callers waiting. Pauses are measured name by name
// because a Cluster's other shards work on.
func (l *ledger) takeLongestPause() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	pause := l.longestPause
	l.longestPause = 0
	return pause
}

// notTakenSince counts the names that nobody has locked since then.
func (l *ledger) notTakenSince(then time.Time) (count int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.names {
		if e.taken.Before(then) {
			count++
		}
	}
	return count
}
