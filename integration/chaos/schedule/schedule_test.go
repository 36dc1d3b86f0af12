package schedule

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRoundHasEveryKindOnce(t *testing.T) {
	for seed := range uint64(100) {
		for n := range 2 {
			var kinds []Kind
			round := Round(seed, n)
			for _, step := range round {
				for _, f := range step {
					kinds = append(kinds, f.Kind)
				}
			}
			require.ElementsMatch(t, Kinds(), kinds)
			require.Equal(t, n == 1, len(round) == len(kinds), "faults come alone in odd rounds only")
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	first := Round(1, 0)
	require.Equal(t, first, Round(1, 0))
	require.NotEqual(t, first, Round(2, 0))
	require.NotEqual(t, first, Round(1, 2))
}

func TestAloneOnlyMajorityLossTakesTheMajority(t *testing.T) {
	for seed := range uint64(100) {
		for _, step := range Round(seed, 1) {
			require.Equal(t, step[0].Kind != MajorityLoss, step.LeavesMajority(), "%+v", step)
		}
	}
}

func TestFaultsAddUp(t *testing.T) {
	killed := Fault{Kind: Kill, Nodes: []int{0, 1}}
	require.True(t, Step{{Kind: LostReplies, Nodes: []int{1}}, killed}.LeavesMajority())
	require.False(t, Step{{Kind: LostReplies, Nodes: []int{2}}, killed}.LeavesMajority())
	require.False(t, Step{{Kind: Partition, Unreachable: [][]int{{0}, {0}, {1}, {4}}}, killed}.LeavesMajority())
}
