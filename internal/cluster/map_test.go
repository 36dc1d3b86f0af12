package cluster

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var start = time.Unix(1000, 0)

// low and high are keys in the first and the last third of the slots.
const low, high = "b", "a"

// split shares the slots evenly among shards, each given as its members with the primary first.
func split(shards ...string) (ranges []Range) {
	for i, members := range shards {
		ranges = append(ranges, Range{i * Slots / len(shards), (i+1)*Slots/len(shards) - 1, strings.Fields(members)})
	}
	return ranges
}

// pair has shard 1 with the low slots, and shard 2 with the high ones.
func pair() *Map {
	m := NewMap(Shard{Empty: true}, start)
	m.Install(split("a a2", "b b2"), start)
	return m
}

// owners describes the shards that own slots, as "number:primary".
func owners(m *Map) string {
	var words []string
	for _, n := range m.Shards() {
		words = append(words, strconv.Itoa(n)+":"+m.Snapshot(n).Primary)
	}
	return strings.Join(words, " ")
}

func TestShardZeroHasEveryKeyUntilAnOwnerIsKnown(t *testing.T) {
	m := NewMap(Shard{Empty: true}, start)
	assert.Equal(t, []int{0}, m.Shards())
	assert.Zero(t, m.Route(high))
	assert.Zero(t, m.OwnerLearned(high))

	m.Follow(low, "a", true, start.Add(time.Second))
	assert.Equal(t, []int{1, 0}, []int{m.Route(low), m.Route(high)})
	assert.Equal(t, start, m.OwnerLearned(high), "from now on, its slot may have come from another shard")
	assert.False(t, m.Installed())
}

func TestWhatANewMapChanges(t *testing.T) {
	later := start.Add(time.Minute)
	for name, c := range map[string]struct {
		ranges  []Range
		owners  string
		retired []string
		high    int // its shard
	}{
		"nothing":                     {split("a a2", "b b2"), "1:a 2:b", nil, 2},
		"a replica dies":              {split("a", "b b2"), "1:a 2:b", nil, 2},
		"a failover":                  {split("a a2", "b2 b"), "1:a 2:b2", []string{"b"}, 2},
		"a failover from the dead":    {split("a a2", "b2"), "1:a 2:b2", []string{"b"}, 2},
		"a replica changes its shard": {split("a b2", "b"), "1:a 2:b", nil, 2},
		"a replica founds a shard":    {split("a2", "a", "b"), "1:a 2:b 3:a2", nil, 2},
		"a shard is added":            {split("a", "b", "c"), "1:a 2:b 3:c", nil, 3},
		"a shard is removed":          {split("a a2"), "1:a", []string{"b"}, 1},
		"a shard is replaced":         {split("a", "c"), "1:a 3:c", []string{"b"}, 3},
		"the shards swap slots":       {split("b", "a"), "1:a 2:b", nil, 1},
	} {
		m := pair()
		assert.ElementsMatch(t, c.retired, m.Install(c.ranges, later), name)
		assert.Equal(t, c.owners, owners(m), name)
		assert.Equal(t, c.high, m.Route(high), name)
		assert.Equal(t, c.high != 2, m.OwnerLearned(high).Equal(later), "%s: only a slot that moves is dated anew", name)
	}
}

func TestSlotsOutOfRangeAreIgnored(t *testing.T) {
	m := pair()
	m.Install([]Range{{-5, 2 * Slots, []string{"a"}}}, start)
	assert.Equal(t, 1, m.Route(high))
}

func TestWhereARedirectionLeads(t *testing.T) {
	for name, c := range map[string]struct {
		addr            string
		forGood         bool
		shard, owner    int
		retired, owners string
	}{
		"MOVED to another shard": {"b", true, 2, 2, "", "1:a 2:b"},
		"ASK to another shard":   {"b", false, 2, 1, "", "1:a 2:b"},
		"MOVED to a replica":     {"a2", true, 1, 1, "a", "1:a2 2:b"},
		"MOVED to a stranger":    {"c", true, 3, 3, "", "1:a 2:b 3:c"},
		"ASK to a stranger":      {"c", false, 3, 1, "", "1:a 2:b"},
	} {
		m := pair()
		shard, retired := m.Follow(low, c.addr, c.forGood, start)
		assert.Equal(t, []any{c.shard, c.retired, c.owner, c.owners}, []any{shard, retired, m.Route(low), owners(m)}, name)
		assert.Equal(t, c.addr == "c", m.Snapshot(shard).Unlisted, name)
	}
}

func TestWhenAShardIsReachedThroughTheGivenAddress(t *testing.T) {
	fail := func(m *Map) { m.TryOtherWay(0, m.Snapshot(0)) }
	for name, c := range map[string]struct {
		then     func(*Map)
		viaGiven bool
	}{
		"it is the only one":             {func(*Map) {}, true},
		"it announces another address":   {func(m *Map) { m.Install(split("a2 a"), start) }, true},
		"it failed, and then did so":     {func(m *Map) { m.SetFailing(0, true); m.Install(split("a2 a"), start) }, false},
		"the address leads to a replica": {func(m *Map) { m.LeaveGiven(0) }, false},
		"it redirects to itself":         {func(m *Map) { m.Follow(low, "a", true, start) }, false},
		"one way fails":                  {fail, false},
		"both ways fail":                 {func(m *Map) { fail(m); fail(m) }, true},
		"a failure is old news":          {func(m *Map) { seen := m.Snapshot(0); fail(m); fail(m); m.TryOtherWay(0, seen) }, true},
	} {
		m := NewMap(Shard{ViaGiven: true}, start)
		m.Install(split("a a2"), start)
		c.then(m)
		assert.Equal(t, []int{0}, m.Shards(), name)
		assert.Equal(t, c.viaGiven, m.Snapshot(0).ViaGiven, name)
	}
}

func TestAFailingPrimaryIsAskedLast(t *testing.T) {
	m := pair()
	m.SetFailing(1, true)
	var addrs []string
	for _, s := range m.MembersToAsk([]string{"seed"}) {
		addrs = append(addrs, s.Primary)
	}
	assert.Equal(t, []string{"b", "a2", "b2", "seed", "a"}, addrs)
}

func TestTheGivenAddressIsStillAskedInAClusterOfSeveralShards(t *testing.T) {
	m := NewMap(Shard{ViaGiven: true}, start)
	m.Install(split("a", "b"), start)
	assert.Equal(t, "1:a 2:b", owners(m))
	assert.Equal(t, 2, slices.IndexFunc(m.MembersToAsk(nil), func(s Shard) bool { return s.ViaGiven }))
}

func TestATaggedKeyLeadsToItsShard(t *testing.T) {
	m := pair()
	for _, shard := range m.Shards() {
		key := m.TaggedKey(shard, "app:", ".end")
		assert.Regexp(t, `^app:\{\d+\}\.end$`, key)
		assert.Equal(t, shard, m.Route(key))
	}
}
