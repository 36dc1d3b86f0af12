package admin

import (
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/format"
)

// leading is what a node has while leader number n leads, in term n.
func leading(n int64) glimpse {
	value := "rl1:x:id:" + strconv.FormatInt(n, 10)
	return glimpse{answered: true, value: value, left: 3 * time.Second, mark: n, record: format.Term{Number: n, Value: value}}
}

func leaderAfter(s *Succession, now time.Time, sight ...glimpse) Leader {
	s.See(sight, now)
	leader, _ := s.Leader(now)
	return leader
}

func TestTermsNeverGoBackHoweverTheNodesLag(t *testing.T) {
	for seed := range uint64(200) {
		random, now := rand.New(rand.NewPCG(seed, 0)), time.Unix(1, 0)
		var s Succession
		var highest int64
		for step := range int64(200) {
			sight := make(Sight, 3)
			for i := range sight {
				sight[i] = leading(1 + step/20 + random.Int64N(3))
				switch random.IntN(6) {
				case 0:
					sight[i] = glimpse{}
				case 1:
					sight[i].record = format.Term{}
				}
			}
			now = now.Add(time.Duration(random.IntN(700)) * time.Millisecond)
			if leader := leaderAfter(&s, now, sight...); leader.Term != 0 {
				require.GreaterOrEqual(t, leader.Term, highest, "seed %d", seed)
				require.Equal(t, strconv.FormatInt(leader.Term, 10), leader.Label, "seed %d", seed)
				highest = leader.Term
			}
		}
		require.Greater(t, highest, int64(5), "seed %d", seed)
	}
}

func TestALeaderThatHasResignedDoesNotComeBackFromSlowNodes(t *testing.T) {
	var s Succession
	now, resigned := time.Unix(1, 0), leading(1)
	resigned.record.Ended = true
	require.Equal(t, Leader{"1", 1}, leaderAfter(&s, now, leading(1), leading(1), glimpse{}))
	assert.Zero(t, leaderAfter(&s, now, resigned, leading(1), glimpse{}))
	assert.Zero(t, leaderAfter(&s, now, glimpse{}, leading(1), leading(1)))
}

func TestALeaderThatHasBeenSucceededDoesNotComeBack(t *testing.T) {
	var s Succession
	now := time.Unix(1, 0)
	require.Equal(t, Leader{"2", 2}, leaderAfter(&s, now, leading(2)))
	assert.Zero(t, leaderAfter(&s, now, leading(1)))
	assert.Zero(t, leaderAfter(&s, now.Add(time.Second), leading(1)))
}

func TestAHolderIsNotGivenItsForerunnersMark(t *testing.T) {
	var s Succession
	now, unfenced := time.Unix(1, 0), leading(2)
	unfenced.record, unfenced.mark = format.Term{}, 1
	next := s.See(Sight{unfenced}, now)
	_, known := s.Leader(now)
	assert.False(t, known)

	fenced := unfenced
	fenced.mark = 2
	assert.Equal(t, Leader{"2", 2}, leaderAfter(&s, next, fenced))
}

func TestAMinorityMakesNoLeader(t *testing.T) {
	var s Succession
	assert.Zero(t, leaderAfter(&s, time.Unix(1, 0), leading(1), glimpse{answered: true}, glimpse{}))
}
