package schedule

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryRoundHasEveryKindOnce(t *testing.T) {
	for _, r := range []Repertoire{Masters, Single, Endpoint, Sentinel, SentinelWithAcks, Cluster} {
		for seed := range uint64(50) {
			for n := range 2 {
				var kinds []Kind
				round := r.Round(seed, n)
				for _, step := range round {
					for _, f := range step {
						kinds = append(kinds, f.Kind)
						require.True(t, len(step) == 1 || !slices.Contains(r.ambushes, f.Kind), "an ambush comes alone")
					}
				}
				require.ElementsMatch(t, r.Kinds(), kinds)
				require.Equal(t, n == 1, len(round) == len(kinds), "faults come alone in odd rounds only")
			}
		}
	}
}

func TestTheSeedDecides(t *testing.T) {
	first := Masters.Round(1, 0)
	require.Equal(t, first, Masters.Round(1, 0))
	require.NotEqual(t, first, Masters.Round(2, 0))
	require.NotEqual(t, first, Masters.Round(1, 2))
}

func TestOnlySomeKinds(t *testing.T) {
	require.Equal(t, []Kind{Kill, Alias}, Masters.Only([]Kind{Alias, Kill, Reshard}).Kinds())
	require.Len(t, Masters.Only([]Kind{Delay, Kill}).Round(1, 0), 1)
}

func TestAloneOnlyMajorityLossTakesTheMajority(t *testing.T) {
	for seed := range uint64(100) {
		for _, step := range Masters.Round(seed, 1) {
			require.Equal(t, step[0].Kind != MajorityLoss, Masters.AllowsProgress(step), "%+v", step)
		}
	}
}

func TestFaultsAddUp(t *testing.T) {
	killed := Fault{Kind: Kill, Servers: []int{0, 1}}
	require.True(t, Masters.AllowsProgress(Step{{Kind: LostReplies, Servers: []int{1}}, killed}))
	require.False(t, Masters.AllowsProgress(Step{{Kind: LostReplies, Servers: []int{2}}, killed}))
	require.False(t, Masters.AllowsProgress(Step{{Kind: Partition, Unreachable: [][]int{{0}, {0}, {1}, {4}}}, killed}))
	require.True(t, Sentinel.AllowsProgress(Step{{Kind: KillPrimary}}))
	require.False(t, Sentinel.AllowsProgress(Step{{Kind: Resets, Servers: []int{1}}}))
}
