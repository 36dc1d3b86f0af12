package quorum

import "time"

// olderBy is the least difference in age that shows one server to have started
// before another, as each reports its uptime in whole seconds.
const olderBy = 2 * time.Second

// RestartRule decides a round for a new lock. A server that has restarted may
// have forgotten a lock that is still held, so its yes does not count while it
// is young.
//
// One exception lets a set that has just started work at once. When a majority of
// the nodes is known to be young, young votes count, provided that every older
// node that can be reached says yes too.
//
// The zero value turns the rule off.
type RestartRule struct {
	YoungFor time.Duration // a server is young below this age
	Strict   bool          // make no exception
}

// Young reports whether the ballot's server is known to be young.
func (r RestartRule) Young(b Ballot) bool {
	return r.YoungFor > 0 && b.AgeKnown && b.Age < r.YoungFor
}

// Result is [Tally.Result] under the rule.
func (r RestartRule) Result(ballots []Ballot) Result {
	plain := Count(ballots).Result()
	if plain == Lost || r.YoungFor == 0 {
		return plain
	}
	// An open node may yet turn out to be a mature yes, or young.
	var matureYes, young, open int
	for i, b := range ballots {
		switch {
		case Duplicate(ballots, i):
		case r.Young(b):
			young++
		case b.Vote == Pending:
			open++
		case b.Vote == Yes && b.AgeKnown:
			matureYes++
		}
	}
	majority := Majority(len(ballots))
	switch {
	case matureYes >= majority:
		return Won
	case !r.Strict && young >= majority && plain == Won:
		return r.exception(ballots)
	case matureYes+open >= majority, !r.Strict && young+open >= majority:
		return Undecided
	default:
		return Lost
	}
}

// exception decides a round whose majority needs young votes. An older node
// would remember a lock that they forgot, so each has a veto.
func (r RestartRule) exception(ballots []Ballot) Result {
	youngest := youngestCounted(ballots)
	var pending, awaited, vetoed bool
	for i, b := range ballots {
		older := !r.Young(b) || b.Age >= youngest+olderBy
		switch {
		case b.Vote == Pending:
			pending = true
			awaited = awaited || older
		case older && (b.Vote == No || b.Vote == Unknown && b.Reached) && !Duplicate(ballots, i):
			if !r.Young(b) {
				return Lost
			}
			vetoed = true
		}
	}
	switch {
	case vetoed && !pending:
		return Lost
	case vetoed || awaited: // a further yes may replace the youngest voter, and lift the veto
		return Undecided
	default:
		return Won
	}
}

// youngestCounted returns the least age in the oldest majority that said yes.
func youngestCounted(ballots []Ballot) time.Duration {
	ages := make([]time.Duration, 0, 8)
	for i, b := range ballots {
		if b.Vote == Yes && !Duplicate(ballots, i) {
			ages = append(ages, b.Age)
		}
	}
	return Backed(ages, len(ballots))
}
