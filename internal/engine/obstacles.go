package engine

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/goredlock/go-redlock/quorum"
)

// obstacles is what the nodes that refused a round said is in the way.
type obstacles struct {
	// bySlot has a sorted list for each permit, or just one for the other kinds.
	bySlot [][]string
	nodes  int
}

func (r *round) obstacles(kind Kind) obstacles {
	o := obstacles{bySlot: make([][]string, max(kind, 1)), nodes: len(r.ballots)}
	for reply := range (rounds{r}).refusals() {
		taken, isList := strings.CutPrefix(reply.Text, slotsPrefix)
		if !isList {
			for slot := range o.bySlot {
				o.bySlot[slot] = append(o.bySlot[slot], reply.Text)
			}
			continue
		}
		for entry := range strings.SplitSeq(taken, ",") {
			number, holder, _ := strings.Cut(entry, "=")
			if slot, err := strconv.ParseUint(number, 10, 16); err == nil && int(slot) < len(o.bySlot) {
				o.bySlot[slot] = append(o.bySlot[slot], holder)
			}
		}
	}
	for _, list := range o.bySlot {
		slices.Sort(list)
	}
	return o
}

// settled reports whether each slot has one holder on a majority. If not, what is
// in the way may be mere rivals, who will retreat.
func (o obstacles) settled() bool {
	span := quorum.Majority(o.nodes) - 1
	return !slices.ContainsFunc(o.bySlot, func(list []string) bool {
		for i := span; i < len(list); i++ {
			if list[i] == list[i-span] {
				return false
			}
		}
		return true
	})
}

// sameAs ignores on how many nodes each obstacle was seen, as that varies with
// which answered first.
func (o obstacles) sameAs(other obstacles) bool {
	return slices.EqualFunc(o.bySlot, other.bySlot, func(a, b []string) bool {
		return slices.Equal(slices.Compact(slices.Clone(a)), slices.Compact(slices.Clone(b)))
	})
}

// leastTaken returns the slots that are taken on the fewest nodes.
func (o obstacles) leastTaken() (slots []int) {
	fewest := o.nodes
	for slot, list := range o.bySlot {
		if len(list) < fewest {
			fewest, slots = len(list), slots[:0]
		}
		if len(list) == fewest {
			slots = append(slots, slot)
		}
	}
	return slots
}

// hasFreeSlot reports whether some slot could have a majority.
func (o obstacles) hasFreeSlot() bool {
	return o.nodes-len(o.bySlot[o.leastTaken()[0]]) >= quorum.Majority(o.nodes)
}

// pickSlot chooses the permit for the next attempt: at random among the best, so
// that rivals spread out.
func (b *bid) pickSlot() {
	if b.Kind > 0 && b.last != nil {
		slots := b.last.obstacles(b.Kind).leastTaken()
		b.slot = slots[rand.N(len(slots))]
	}
}
