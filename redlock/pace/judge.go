package pace

import (
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// datesDifferBy is the least difference that shows one reign to have begun before another.
const datesDifferBy = 2 * time.Second

// judge decides a claim. A slow limit's use matters for longer than any grace, so a node can be
// past its grace and still have forgotten some of it. Such a node counts only if a majority is
// like it, as when the nodes are new, and then only if no older one objects.
type judge struct {
	part   *round.Part
	cutoff time.Time // a node whose reign began after it may have forgotten a slot that still matters
}

// Verdict implements [round.Judge].
func (j judge) Verdict(ballots []quorum.Ballot) quorum.Vote {
	tally := quorum.Count(ballots)
	if verdict := tally.Grant(); verdict != quorum.Yes {
		return verdict
	}
	var (
		remember, forgetful int
		youngest            time.Time // of those that said yes
	)
	for i, b := range ballots {
		switch p := j.part.Process(i); {
		case p == nil || quorum.Duplicate(ballots, i):
		case p.Reign.Since().After(j.cutoff):
			forgetful++
			if b.Vote == quorum.Yes && p.Reign.Since().After(youngest) {
				youngest = p.Reign.Since()
			}
		case b.Vote == quorum.Yes:
			remember++
		}
	}
	if quorum.Enough(remember, len(ballots)) {
		return quorum.Yes
	}
	verdict := quorum.Yes
	if !quorum.Enough(forgetful, len(ballots)) {
		verdict = quorum.Unknown
	}
	for i, b := range ballots {
		p := j.part.Process(i)
		older := p == nil || youngest.Sub(p.Reign.Since()) >= datesDifferBy || verdict == quorum.Unknown
		if older && b.Vote == quorum.Pending {
			return quorum.Pending
		} else if older && b.Vote == quorum.No && !quorum.Duplicate(ballots, i) {
			return quorum.No
		}
	}
	return verdict
}
