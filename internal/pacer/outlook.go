package pacer

import (
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// outlook is what the last round told of a limit. It only guides the next claim.
type outlook struct {
	seen time.Time
	// mark is where the slots that have been given out end, by the nodes' clocks.
	mark int64
	// free is when the first slot after the mark is due, by ours.
	free time.Time
	// clock is the nodes' time at seen, or zero if no refusal has told it.
	clock int64
}

// refused reads the nodes' refusals. It is settled if a majority names the same last stretch.
// Otherwise the marks may be those of rivals that have failed too, and will withdraw.
func refused(r *round.Round, now time.Time) (o outlook, settled bool) {
	o = outlook{seen: now, free: now}
	type last struct {
		id   string
		mark int64
	}
	named := make(map[last]int)
	for reply := range r.Replies(quorum.No) {
		o.mark, o.clock = max(o.mark, reply.Ahead), max(o.clock, reply.Number)
		if free := now.Add(time.Duration(reply.Ahead-reply.Number) * time.Microsecond); free.After(o.free) {
			o.free = free
		}
		named[last{reply.Text, reply.Ahead}]++
		settled = settled || quorum.Enough(named[last{reply.Text, reply.Ahead}], len(r.Parts[0].Ballots))
	}
	return o, settled
}

// clockAt returns the nodes' time, or the estimate if no refusal has told it lately.
func (o *outlook) clockAt(now time.Time, estimate int64) int64 {
	if o.clock == 0 || now.Sub(o.seen) > keepIdle {
		return estimate
	}
	return o.clock + now.Sub(o.seen).Microseconds()
}

// wasBeyondAClock reports whether a node refused the claim only because its clock is far behind.
func (c *claim) wasBeyondAClock(r *round.Round) bool {
	for reply := range r.Replies(quorum.No) {
		if c.call.Start > max(reply.Ahead, reply.Number+c.call.Reach.Microseconds()) {
			return true
		}
	}
	return false
}
