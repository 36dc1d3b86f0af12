package quorum_test

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/quorum"
)

func TestOneServerHasOneVote(t *testing.T) {
	ballots := []quorum.Ballot{
		{Vote: quorum.No, Server: "a"}, {Vote: quorum.Yes, Server: "a"}, {Vote: quorum.Yes, Server: "a"},
		{Vote: quorum.Yes}, {Vote: quorum.Yes},
	}
	assert.Equal(t, quorum.Tally{Yes: 3, Unknown: 2}, quorum.Count(ballots))
}

func TestAResultIsCertainAndIsWonByMoreThanHalf(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		ballots, result, yes := make([]quorum.Ballot, 1+dice.IntN(7)), quorum.Undecided, 0
		for i := range ballots {
			if ballots[i].Vote = quorum.Vote(1 + dice.IntN(3)); ballots[i].Vote == quorum.Yes {
				yes++
			}
			next := quorum.Count(ballots).Result()
			require.True(t, result == quorum.Undecided || result == next, "%v", ballots)
			result = next
		}
		require.Equal(t, map[bool]quorum.Result{true: quorum.Won, false: quorum.Lost}[2*yes > len(ballots)], result, "%v", ballots)
	}
}
