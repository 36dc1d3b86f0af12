package quorum_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/quorum"
)

var rule = quorum.RestartRule{YoungFor: 11 * time.Second}

func aged(vote quorum.Vote, seconds int) quorum.Ballot {
	return quorum.Ballot{Vote: vote, Age: time.Duration(seconds) * time.Second, AgeKnown: true}
}

func yes(seconds int) quorum.Ballot     { return aged(quorum.Yes, seconds) }
func no(seconds int) quorum.Ballot      { return aged(quorum.No, seconds) }
func pending(seconds int) quorum.Ballot { return aged(quorum.Pending, seconds) }

var (
	stranger = quorum.Ballot{}
	silent   = quorum.Ballot{Vote: quorum.Unknown}
	failing  = quorum.Ballot{Vote: quorum.Unknown, Reached: true, Age: time.Hour, AgeKnown: true}
)

func TestRestartRuleScenarios(t *testing.T) {
	for name, c := range map[string]struct {
		ballots      []quorum.Ballot
		want, strict quorum.Result
	}{
		"a mature majority does not wait":              {[]quorum.Ballot{yes(99), yes(99), yes(99), stranger, stranger}, quorum.Won, quorum.Won},
		"the majority is of all nodes":                 {[]quorum.Ballot{yes(99), yes(99), silent, silent, silent}, quorum.Lost, quorum.Lost},
		"a young yes does not complete a majority":     {[]quorum.Ballot{yes(99), yes(99), yes(0), silent, silent}, quorum.Lost, quorum.Lost},
		"a new set works with a minority down":         {[]quorum.Ballot{yes(1), yes(1), yes(0), silent, silent}, quorum.Won, quorum.Lost},
		"a new set does not wait for its peers":        {[]quorum.Ballot{yes(1), yes(1), yes(0), pending(1), pending(1)}, quorum.Won, quorum.Lost},
		"a new set waits for a node of unknown age":    {[]quorum.Ballot{yes(1), yes(1), yes(0), silent, stranger}, quorum.Undecided, quorum.Lost},
		"a restarted majority waits for the old nodes": {[]quorum.Ballot{yes(0), yes(0), yes(0), pending(99), yes(99)}, quorum.Undecided, quorum.Lost},
		"an old node vetoes a restarted majority":      {[]quorum.Ballot{yes(0), yes(0), yes(0), no(99), pending(99)}, quorum.Lost, quorum.Lost},
		"an old node's error reply is a veto":          {[]quorum.Ballot{yes(0), yes(0), yes(0), failing, yes(99)}, quorum.Lost, quorum.Lost},
		"young nodes veto a still younger one":         {[]quorum.Ballot{yes(6), yes(6), yes(0), no(6), no(6)}, quorum.Lost, quorum.Lost},
		"a younger yes that is not needed is ignored":  {[]quorum.Ballot{yes(6), yes(6), yes(6), yes(0), no(6)}, quorum.Won, quorum.Lost},
		"half of the nodes are no new set":             {[]quorum.Ballot{yes(0), yes(0), yes(99), silent}, quorum.Lost, quorum.Lost},
		"a single node that has just started":          {[]quorum.Ballot{yes(0)}, quorum.Won, quorum.Lost},
	} {
		assert.Equal(t, c.want, rule.Result(c.ballots), name)
		strict := quorum.RestartRule{YoungFor: rule.YoungFor, Strict: true}
		assert.Equal(t, c.strict, strict.Result(c.ballots), "strict: %s", name)
	}
}

func TestTheZeroRuleCountsYoungNodes(t *testing.T) {
	assert.Equal(t, quorum.Won, quorum.RestartRule{}.Result([]quorum.Ballot{yes(-1), yes(0), no(99)}))
}

func TestOneServerHasOneVote(t *testing.T) {
	ballots := []quorum.Ballot{
		{Vote: quorum.No, Server: "a"}, {Vote: quorum.Yes, Server: "a"}, {Vote: quorum.Yes, Server: "a"},
		{Vote: quorum.Yes}, {Vote: quorum.Yes},
	}
	assert.Equal(t, quorum.Tally{Yes: 3, Unknown: 2}, quorum.Count(ballots))
}

func randomBallots(r *rand.Rand) []quorum.Ballot {
	ballots := make([]quorum.Ballot, 1+r.IntN(7))
	for i := range ballots {
		vote := []quorum.Vote{quorum.Yes, quorum.Yes, quorum.Yes, quorum.No, quorum.Unknown}[r.IntN(5)]
		ballots[i] = aged(vote, []int{0, 1, 2, 6, 10, 11, 99}[r.IntN(7)])
		ballots[i].Reached = r.IntN(2) == 0
	}
	return ballots
}

// naiveWon is the rule as prose has it: it tries every majority of a finished round.
func naiveWon(ballots []quorum.Ballot) bool {
	majority, mature := len(ballots)/2+1, 0
	for _, b := range ballots {
		if b.Age >= rule.YoungFor {
			mature++
		}
	}
	for subset := range 1 << len(ballots) {
		var ages []time.Duration
		for i, b := range ballots {
			if subset&(1<<i) != 0 && b.Vote == quorum.Yes {
				ages = append(ages, b.Age)
			}
		}
		if len(ages) < majority {
			continue
		}
		youngest := slices.Min(ages)
		objects := slices.ContainsFunc(ballots, func(b quorum.Ballot) bool {
			older := b.Age >= rule.YoungFor || b.Age >= youngest+2*time.Second
			return older && (b.Vote == quorum.No || b.Vote == quorum.Unknown && b.Reached)
		})
		if youngest >= rule.YoungFor || (len(ballots)-mature >= majority && !objects) {
			return true
		}
	}
	return false
}

func TestAResultIsCertainAndMatchesTheNaiveRule(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 20_000 {
		final := randomBallots(r)
		want := map[bool]quorum.Result{true: quorum.Won, false: quorum.Lost}[naiveWon(final)]
		require.Equal(t, want, rule.Result(final), "%+v", final)

		partial := slices.Clone(final)
		for _, i := range r.Perm(len(final)) {
			if partial[i].Vote = quorum.Pending; r.IntN(2) == 0 {
				partial[i] = stranger
			}
			require.Contains(t, []quorum.Result{want, quorum.Undecided}, rule.Result(partial), "%+v of %+v", partial, final)
		}
	}
}
