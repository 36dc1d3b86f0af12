package engine

import "time"

const (
	firstKeep   = 250 * time.Millisecond
	longestKeep = 16 * time.Second
)

// keeping decides whether a waiter for several names keeps its turn on those that
// are free while it waits for the rest.
//
// If it never did, others could take the names in turn and starve it. If it always
// did, it would deadlock with a holder of one name that goes on to lock another. So
// at first it does not, each time that it is overtaken it does for longer, and at the
// end of each such period it lets one other past.
type keeping struct {
	period time.Duration
	since  time.Time // zero while it keeps nothing
	lent   uint64    // the names that it let go last time
}

// decide is called after each attempt that failed.
func (k *keeping) decide(attempt rounds) (keep bool) {
	var free uint64
	for i, r := range attempt {
		if r.verdict == granted {
			free |= 1 << i
		}
	}
	if k.lent&^free != 0 {
		k.period = min(max(2*k.period, firstKeep), longestKeep)
	}
	if k.since.IsZero() {
		k.since = time.Now()
	}
	if k.lent = 0; free != 0 && time.Since(k.since) < k.period {
		return true
	}
	k.since, k.lent = time.Time{}, free
	// One that has every name failed only by being late.
	return free == 1<<len(attempt)-1
}
