package wait

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
	"github.com/goredlock/go-redlock/scripts"
)

// freeSlots returns the slots that were offered most often by the nodes that gave a vote,
// if they could have a majority. They are sure if all of those nodes offered them.
func freeSlots(r *round.Round, vote quorum.Vote) (slots []int, sure bool) {
	var offers map[int]int
	asked, most := 0, 0
	for reply := range r.Replies(vote) {
		asked++
		for number := range strings.FieldsSeq(scripts.ReadAcquire(reply).FreeSlots) {
			if slot, err := strconv.Atoi(number); err == nil {
				if offers == nil {
					offers = make(map[int]int)
				}
				offers[slot]++
				most = max(most, offers[slot])
			}
		}
	}
	if nodes := len(r.Worst().Ballots); most == 0 || !quorum.Enough(nodes-(asked-most), nodes) {
		return nil, false
	}
	for slot, count := range offers {
		if count == most {
			slots = append(slots, slot)
		}
	}
	slices.Sort(slots)
	return slots, most == asked
}
