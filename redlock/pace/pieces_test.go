package pace

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func somePieces(dice *rand.Rand) (all pieces) {
	at := dice.Int64N(10)
	for range dice.IntN(5) {
		p := piece{at, at + 1 + dice.Int64N(15)}
		all, at = append(all, p), p.to+1+dice.Int64N(15)
	}
	return append(all, piece{at, endless})
}

func (all pieces) has(moment int64) bool { return all.within(moment, moment+1) != nil }

func TestTimeIsCoveredWhereEnoughNodesHaveIt(t *testing.T) {
	for seed := range uint64(300) {
		dice := rand.New(rand.NewPCG(seed, 0))
		nodes := []pieces{somePieces(dice), somePieces(dice), somePieces(dice)}
		covered := coveredBy(2, slices.Concat(nodes...))
		require.Equal(t, covered, parsePieces(covered.String()))
		for moment := range int64(200) {
			having := slices.DeleteFunc(slices.Clone(nodes), func(p pieces) bool { return !p.has(moment) })
			require.Equal(t, len(having) >= 2, covered.has(moment), "seed %d, at %d", seed, moment)
		}
	}
}

func TestWhatIsChosenIsFreeAndCanBeUsed(t *testing.T) {
	for seed := range uint64(3000) {
		dice := rand.New(rand.NewPCG(seed, 1))
		limit := rate{interval: micros(1 + dice.Int64N(8)), burst: 1 + dice.Int64N(12)}
		free, now, least := somePieces(dice), dice.Int64N(120), 1+dice.Int64N(limit.burst)
		d := demand{least: least, most: least + dice.Int64N(4), backlog: limit.span(), ahead: micros(dice.Int64N(2) * 30), share: micros(10)}
		chosen, start := limit.choose(free, now, d)
		due := start + limit.length(least-1)
		if chosen == nil {
			require.Greater(t, micros(due-now), d.ahead, "seed %d", seed)
			require.LessOrEqual(t, start, max(free[len(free)-1].from, now-d.backlog.Microseconds()), "seed %d: the mark is sooner", seed)
			continue
		}
		require.Equal(t, chosen, coveredBy(2, slices.Concat(free, chosen)), "seed %d", seed)
		slots := limit.slotsIn(micros(chosen.length()))
		require.True(t, slots >= least && slots <= d.most && chosen.length() == limit.length(slots), "seed %d", seed)
		require.LessOrEqual(t, micros(chosen.end()-limit.length(1)-now), d.ahead, "seed %d", seed)
		require.LessOrEqual(t, micros(max(due, now)-chosen[0].from), limit.span(), "seed %d: it lapses", seed)
	}
}
