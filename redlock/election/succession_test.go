package election

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// leading is what a node has while leader number n leads, in term n.
func leading(n int64) view {
	value := "rl1:x:id:" + strconv.FormatInt(n, 10)
	return view{answered: true, value: value, left: 3 * time.Second, record: record{term: n, value: value}}
}

func leaderAfter(s *succession, now time.Time, read ...view) State {
	s.see(read, now)
	leader, _ := s.leader(now)
	return leader
}

func TestTermsNeverGoBackHoweverTheNodesLag(t *testing.T) {
	for seed := range uint64(200) {
		random, now := rand.New(rand.NewPCG(seed, 0)), time.Unix(1, 0)
		var s succession
		var highest int64
		for step := range int64(200) {
			read := make(reading, 3)
			for i := range read {
				read[i] = leading(1 + step/20 + random.Int64N(3))
				switch random.IntN(6) {
				case 0:
					read[i] = view{}
				case 1:
					read[i].record = record{}
				}
			}
			now = now.Add(time.Duration(random.IntN(700)) * time.Millisecond)
			if leader := leaderAfter(&s, now, read...); leader.Term != 0 {
				require.GreaterOrEqual(t, leader.Term, highest, "seed %d", seed)
				require.Equal(t, strconv.FormatInt(leader.Term, 10), leader.Label, "seed %d", seed)
				highest = leader.Term
			}
		}
		require.Greater(t, highest, int64(5), "seed %d", seed)
	}
}

func TestALeaderThatHasResignedDoesNotComeBackFromSlowNodes(t *testing.T) {
	var s succession
	now, resigned := time.Unix(1, 0), leading(1)
	resigned.record.ended = true
	require.Equal(t, State{"1", 1}, leaderAfter(&s, now, leading(1), leading(1), view{}))
	assert.Zero(t, leaderAfter(&s, now, resigned, leading(1), view{}))
	assert.Zero(t, leaderAfter(&s, now, view{}, leading(1), leading(1)))
}

func TestALeaderThatHasBeenSucceededDoesNotComeBack(t *testing.T) {
	var s succession
	now := time.Unix(1, 0)
	require.Equal(t, State{"2", 2}, leaderAfter(&s, now, leading(2)))
	assert.Zero(t, leaderAfter(&s, now, leading(1)))
	assert.Zero(t, leaderAfter(&s, now.Add(time.Second), leading(1)))
}

func TestAHolderIsNotGivenItsForerunnersTerm(t *testing.T) {
	var s succession
	now, silent := time.Unix(1, 0), leading(2)
	silent.record = leading(1).record
	next := s.see(reading{silent}, now)
	_, known := s.leader(now)
	assert.False(t, known, "it may be about to proclaim")
	assert.Equal(t, State{Label: "2"}, leaderAfter(&s, next, silent))
	assert.Equal(t, State{"2", 2}, leaderAfter(&s, next, leading(2)))
}

func TestAMinorityMakesNoLeader(t *testing.T) {
	var s succession
	assert.Zero(t, leaderAfter(&s, time.Unix(1, 0), leading(1), view{answered: true}, view{}))
}
