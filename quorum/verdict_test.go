package quorum_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/quorum"
)

func TestAHeldLockIsRefusedOnlyWhenNoMajorityCanHaveIt(t *testing.T) {
	for tally, want := range map[quorum.Tally]quorum.Vote{
		{Yes: 2, Pending: 1}:            quorum.Yes,
		{No: 2, Pending: 1}:             quorum.No,
		{Yes: 2, No: 2}:                 quorum.No,
		{Yes: 1, No: 1, Pending: 1}:     quorum.Pending,
		{No: 1, Unknown: 1, Pending: 1}: quorum.Pending,
		{Yes: 1, No: 1, Unknown: 1}:     quorum.Unknown,
		{Unknown: 2, Pending: 1}:        quorum.Unknown,
	} {
		assert.Equal(t, want, tally.Verdict(), "%+v", tally)
	}
}

func TestALostRoundForANewLockTellsARivalFromAnOutage(t *testing.T) {
	for tally, want := range map[quorum.Tally]quorum.Vote{
		{Yes: 2, Pending: 1}:            quorum.Yes,
		{Yes: 1, No: 1, Unknown: 1}:     quorum.No,
		{No: 1, Unknown: 1, Pending: 1}: quorum.Pending,
		{Unknown: 2, Pending: 1}:        quorum.Unknown,
		{No: 1, Unknown: 2}:             quorum.Unknown,
	} {
		assert.Equal(t, want, tally.Grant(), "%+v", tally)
	}
}

func TestNoLaterAnswerChangesTheVerdictOnAHeldLock(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		ballots, verdict := make([]quorum.Ballot, 1+dice.IntN(7)), quorum.Pending
		for i := range ballots {
			ballots[i].Vote = quorum.Vote(1 + dice.IntN(3))
			next := quorum.Count(ballots).Verdict()
			require.True(t, verdict == quorum.Pending || verdict == next, "%v", ballots)
			verdict = next
		}
		require.NotEqual(t, quorum.Pending, verdict, "%v", ballots)
	}
}

func TestBackedIsWhatAMajorityReaches(t *testing.T) {
	figures := []int{5, 1, 9, 7}
	assert.Equal(t, 5, quorum.Backed(slices.Clone(figures), 5))
	assert.Equal(t, 1, quorum.Backed(figures, 7))
}
