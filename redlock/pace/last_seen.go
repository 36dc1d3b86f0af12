package pace

import (
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// lastSeen is what the last round told of a limit. It only guides the next claim.
type lastSeen struct {
	at time.Time
	// mark is where the slots that have been given out end, by the nodes' clocks.
	mark int64
	// free is when the first slot after the mark is due, by ours.
	free time.Time
	// clock is the nodes' time then, or zero if no refusal has told it.
	clock int64
}

// refused reads the nodes' refusals. It is settled if a majority names the same last stretch.
// Otherwise the marks may be those of rivals that have failed too, and will withdraw.
func refused(r *round.Round, now time.Time) (s lastSeen, settled bool) {
	s = lastSeen{at: now, free: now}
	named := make(map[stretchReply]int)
	for reply := range r.Replies(quorum.No) {
		last := readStretch(reply)
		s.mark, s.clock = max(s.mark, last.mark), max(s.clock, last.clock)
		if free := now.Add(last.untilMark()); free.After(s.free) {
			s.free = free
		}
		last.clock = 0 // each node has its own
		named[last]++
		settled = settled || quorum.Enough(named[last], len(r.Parts[0].Ballots))
	}
	return s, settled
}

// clockAt returns the nodes' time, or the estimate if no refusal has told it lately.
func (s *lastSeen) clockAt(now time.Time, estimate int64) int64 {
	if s.clock == 0 || now.Sub(s.at) > keepIdle {
		return estimate
	}
	return s.clock + now.Sub(s.at).Microseconds()
}

// wasBeyondAClock reports whether a node refused the claim only because its clock is far behind.
func (c *claim) wasBeyondAClock(r *round.Round) bool {
	for reply := range r.Replies(quorum.No) {
		if last := readStretch(reply); c.call.start > max(last.mark, last.clock+c.call.reach.Microseconds()) {
			return true
		}
	}
	return false
}
