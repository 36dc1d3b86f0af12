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

func TestAGrantIsCertainAndIsWonByMoreThanHalf(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		ballots, verdict, yes := make([]quorum.Ballot, 1+dice.IntN(7)), quorum.Pending, 0
		for i := range ballots {
			if ballots[i].Vote = quorum.Vote(1 + dice.IntN(3)); ballots[i].Vote == quorum.Yes {
				yes++
			}
			next := quorum.Count(ballots).Grant()
			require.True(t, verdict == quorum.Pending || verdict == next, "%v", ballots)
			verdict = next
		}
		require.Equal(t, 2*yes > len(ballots), verdict == quorum.Yes, "%v", ballots)
	}
}
