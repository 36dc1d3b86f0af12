package wait

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// offering adds free slots to an answer, spelled as permit.lua does.
func offering(answer node.Answer, slots ...int) node.Answer {
	answer.Reply.Fields = scripts.Fields{"rl1-slots:7/" + strings.Trim(fmt.Sprint(slots), "[]")}
	return answer
}

func TestOnlyAnOfferIsCutAtItsSlash(t *testing.T) {
	for text, want := range map[string][2]string{
		"rl1-slots:7/3 4": {"rl1-slots:7", "3 4"},
		"rl1-slots:7/":    {"rl1-slots:7", ""},
		"foreign/3 4":     {"foreign/3 4", ""},
	} {
		said := scripts.ReadAcquire(heldBy(text).Reply)
		assert.Equal(t, want, [2]string{said.Obstacle, said.FreeSlots})
	}
}

func TestFreeSlotsAreThoseThatCouldHaveAMajority(t *testing.T) {
	for title, c := range map[string]struct {
		answers []node.Answer
		slots   []int
		sure    bool
	}{
		"all agree":            {[]node.Answer{offering(no, 4, 1, 2), offering(no, 1, 4), offering(no, 2, 4, 1)}, []int{1, 4}, true},
		"a majority agrees":    {[]node.Answer{offering(no, 1), offering(no, 1), offering(no, 2)}, []int{1}, false},
		"none agree":           {[]node.Answer{offering(no, 1), offering(no, 2), offering(no, 3)}, nil, false},
		"none has room":        {[]node.Answer{offering(no), offering(no), no}, nil, false},
		"a silent node may":    {[]node.Answer{offering(no, 1), offering(no), unknown}, []int{1}, false},
		"a yes is not counted": {[]node.Answer{offering(no, 1), offering(no, 1), offering(yes, 2)}, []int{1}, true},
	} {
		slots, sure := freeSlots(answered(c.answers), quorum.No)
		assert.Equal(t, c.slots, slots, title)
		assert.Equal(t, c.sure, sure, title)
	}
}

func TestFreeSlotsAreThoseThatTheFewestNodesWithhold(t *testing.T) {
	const permits = 4
	for seed := range uint64(2000) {
		random := rand.New(rand.NewPCG(seed, 0))
		answers := make([]node.Answer, 1+random.IntN(7))
		withheld, refusals := make([]int, permits), 0
		for i := range answers {
			order, free := random.Perm(permits), random.IntN(permits+1)
			answers[i] = offering([]node.Answer{no, no, no, yes, unknown}[random.IntN(5)], order[:free]...)
			if answers[i].Vote == quorum.No {
				refusals++
				for _, slot := range order[free:] {
					withheld[slot]++
				}
			}
		}
		var want []int
		fewest := slices.Min(withheld)
		for slot, count := range withheld {
			if count == fewest && count < refusals && 2*count < len(answers) {
				want = append(want, slot)
			}
		}

		slots, sure := freeSlots(answered(answers), quorum.No)
		require.Equal(t, want, slots, "seed %d", seed)
		require.Equal(t, want != nil && fewest == 0, sure, "seed %d", seed)
	}
}
