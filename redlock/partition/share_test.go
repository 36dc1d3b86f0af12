package partition

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAJoinRaisesNoShareAndAllAddUp(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		n, members := 1+dice.IntN(1024), 1+dice.IntN(200)
		newcomer, sum := dice.IntN(members+1), 0
		for i := range members {
			own, place := share(n, members, i), i
			if i >= newcomer {
				place++
			}
			require.LessOrEqual(t, share(n, members+1, place), own)
			require.LessOrEqual(t, own-n/members, 1)
			sum += own
		}
		require.Equal(t, n, sum)
	}
}
