package wait

import (
	"slices"
	"strconv"
	"strings"

	"github.com/goredlock/go-redlock/internal/format"
	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/quorum"
)

// slotsPrefix starts a node's word on a group of permits: see offer_slots in permit.lua.
const slotsPrefix = format.Prefix + "-slots:"

// cutFreeSlots splits a reply's text into what stands for the holders, and the list of
// free slots if it has one.
func cutFreeSlots(text string) (holders, free string) {
	if !strings.HasPrefix(text, slotsPrefix) {
		return text, ""
	}
	holders, free, _ = strings.Cut(text, "/")
	return holders, free
}

// freeSlots returns the slots that were offered most often by the nodes that gave a vote,
// if they could have a majority. They are sure if all of those nodes offered them.
func freeSlots(r *round.Round, vote quorum.Vote) (slots []int, sure bool) {
	var offers map[int]int
	asked, most := 0, 0
	for reply := range r.Replies(vote) {
		asked++
		_, free := cutFreeSlots(reply.Text)
		for number := range strings.FieldsSeq(free) {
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
