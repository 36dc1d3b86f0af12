package pace

import (
	"crypto/rand"
	"math"
	"time"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/core"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/reign"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// claim is one round for a stretch.
type claim struct {
	call  stretchCall
	trail node.Trail
	// prompt is set if it is for callers that do not wait, and so for slots that are due.
	prompt bool
}

// send calls then with the round that has ended, on a node's goroutine or on this one.
func (c *claim) send(engine *core.Client, limit rate, need *reign.Need, then func(*round.Round)) {
	c.call.id = rand.Text()
	r := c.newRound(engine.Nodes(), node.Acquire, c.call)
	p := &r.Parts[0]
	p.Need = need
	var rule round.Judge = judge{p, r.Sent.Add(-limit.memory() - engine.Leases().Rules.Drift.Of(limit.memory()))}
	if need.Horizon == 0 {
		rule = round.Grant{}
	}
	r.Start(round.Rules{Judge: rule, Impatient: true, Then: then})
}

// withdraw takes a claim that has failed off the nodes that granted it. Otherwise a split
// vote would waste the slots of all the rivals.
func (c *claim) withdraw(nodes *node.Set) {
	c.trail.End()
	c.newRound(nodes, node.Undo, stretchCall{key: c.call.key, id: c.call.id}).Start(round.Rules{Judge: round.Held{}})
}

func (c *claim) newRound(nodes *node.Set, kind node.Kind, call stretchCall) *round.Round {
	r := round.NewQuery(nodes, call.key, call)
	r.Parts[0].Kind, r.Parts[0].Trail = kind, &c.trail
	return r
}

// won returns the slots that every node of the majority granted, and where they end by the
// nodes' clocks. It is the only source of slots.
func (c *claim) won(r *round.Round, limit rate, now time.Time, timeout time.Duration) (s stretch, mark int64) {
	s = stretch{slots: c.call.slots, prompt: c.prompt}
	untilStart := time.Duration(math.MaxInt64)
	for reply := range r.Replies(quorum.Yes) {
		run := readStretch(reply)
		s.slots = min(s.slots, limit.slotsIn(run.untilMark()-run.untilStart))
		untilStart, mark = min(untilStart, run.untilStart), max(mark, run.mark)
	}
	// The node read its clock before now, so the slots are never early. They are late by
	// at most the round's length, which is forgiven only up to the node time-out.
	s.due = now.Add(untilStart)
	s.lapses = s.due.Add(limit.span() + min(0, clock.Left(now, r.Sent.Add(timeout))))
	return s, mark
}
