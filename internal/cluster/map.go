// Package cluster keeps track of which shard of a Redis Cluster owns each slot, and of where
// that shard's primary is. It does no I/O and reads no clock: its user passes in what the
// servers said, and gets back where to send a key and which connections to close.
//
// go-redis has such a map too, but it sends to all shards in one call, so that a frozen one
// holds up the rest, and it can take a minute to find a promoted replica.
package cluster

import (
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Range is a run of slots, and the addresses of the members that serve it. The primary is first.
type Range struct {
	First, Last int
	Members     []string
}

// Map says which shard owns a key. Whatever is not a Cluster is shard 0 for good. A Map is safe
// for concurrent use, and Route takes no lock.
type Map struct {
	owners   atomic.Pointer[ownerTable] // nil while shard 0 has every key
	created  time.Time
	hasGiven bool // see [Shard.ViaGiven]

	mu        sync.Mutex
	shards    []Shard
	installed bool
}

type ownerTable [Slots]atomic.Pointer[owner]

type owner struct {
	shard   int
	learned time.Time
}

// NewMap returns a map in which one shard has every key.
func NewMap(first Shard, now time.Time) *Map {
	return &Map{created: now, hasGiven: first.ViaGiven, shards: []Shard{first}}
}

// Route returns the number of the shard that owns a key, as far as is known.
func (m *Map) Route(key string) int { return m.owner(key).shard }

// OwnerLearned returns when a key's owner became known. It is zero while shard 0 has every key.
func (m *Map) OwnerLearned(key string) time.Time { return m.owner(key).learned }

func (m *Map) owner(key string) owner {
	if !m.HasOwners() {
		return owner{}
	}
	if o := m.owners.Load()[Slot(key)].Load(); o != nil {
		return *o
	}
	return owner{learned: m.created}
}

// HasOwners reports whether the owner of any slot is known.
func (m *Map) HasOwners() bool { return m.owners.Load() != nil }

// Installed reports whether the Cluster has shown its slots.
func (m *Map) Installed() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.installed
}

// TaggedKey puts a hash tag between prefix and suffix that leads to the shard, if any does.
func (m *Map) TaggedKey(shard int, prefix, suffix string) (key string) {
	for tag := range 4 * Slots {
		key = prefix + "{" + strconv.Itoa(tag) + "}" + suffix
		if m.Route(key) == shard {
			break
		}
	}
	return key
}

// Follow takes in that a server has redirected a key to addr: for good with MOVED, or once with ASK.
// It returns the shard there, and the address of the primary that addr has replaced, if any.
func (m *Map) Follow(key, addr string, forGood bool, now time.Time) (shard int, retired string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	shard = slices.IndexFunc(m.shards, func(s Shard) bool { return slices.Contains(s.Members, addr) })
	if shard < 0 {
		shard = len(m.shards)
		m.shards = append(m.shards, Shard{Members: []string{addr}, Empty: true, Unlisted: m.installed})
	}
	s := &m.shards[shard]
	retired = s.setPrimary(addr)
	s.leaveGiven()
	if forGood {
		s.Empty = false
		owners := m.table()
		owners.assign(Slot(key), Slot(key), &owner{shard, now})
		m.owners.Store(owners)
	}
	return shard, retired
}

// Install takes in a reply to CLUSTER SLOTS, which must have a range. It returns the addresses
// that have stopped being primaries.
func (m *Map) Install(ranges []Range, now time.Time) (retired []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// A Cluster of one shard keeps the given address, as the one that it announces may be out of our reach.
	first, primary := &m.shards[0], ranges[0].Members[0]
	lone := !slices.ContainsFunc(ranges, func(r Range) bool { return r.Members[0] != primary })
	if lone && first.ViaGiven && (!m.HasOwners() || (!first.Failing && !first.Empty)) {
		first.Primary, first.Members = primary, []string{primary}
	}
	owners, numbers := m.table(), m.match(ranges)
	for _, r := range ranges {
		number := numbers[r.Members[0]]
		s := &m.shards[number]
		retired = append(retired, s.setPrimary(r.Members[0]))
		s.Members, s.Empty, s.Unlisted = r.Members, false, false
		owners.assign(r.First, r.Last, &owner{number, now})
	}
	m.owners.Store(owners) // only when it is full, as shard 0 may be unable to take the keys meanwhile
	m.installed = true
	for i := range m.shards {
		s := &m.shards[i]
		if number, listed := numbers[s.Primary]; (!listed || number != i) && !s.Empty {
			s.Members, s.Empty, s.Failing = nil, true, false
			if !listed {
				retired = append(retired, s.Primary)
			}
		}
	}
	return slices.DeleteFunc(retired, func(addr string) bool { return addr == "" })
}

// match returns the shard for each primary: the one that it led, the one that shares a member
// with it, or else a new one. It needs m.mu.
func (m *Map) match(ranges []Range) map[string]int {
	numbers, taken := make(map[string]int), make(map[int]bool)
	claim := func(fits func(s Shard, members []string) bool) {
		for _, r := range ranges {
			for i, s := range m.shards {
				if _, matched := numbers[r.Members[0]]; !matched && !taken[i] && fits(s, r.Members) {
					numbers[r.Members[0]], taken[i] = i, true
				}
			}
		}
	}
	claim(func(s Shard, members []string) bool { return s.Primary == members[0] && s.Members != nil })
	claim(func(s Shard, members []string) bool {
		return slices.ContainsFunc(members, func(addr string) bool { return slices.Contains(s.Members, addr) })
	})
	for _, r := range ranges {
		if _, matched := numbers[r.Members[0]]; !matched {
			numbers[r.Members[0]] = len(m.shards)
			m.shards = append(m.shards, Shard{})
		}
	}
	return numbers
}

// table returns the owners, or a new table for the caller to fill in and store.
func (m *Map) table() *ownerTable {
	if m.HasOwners() {
		return m.owners.Load()
	}
	return new(ownerTable)
}

// assign leaves its date to a slot that stays with its shard.
func (t *ownerTable) assign(first, last int, to *owner) {
	for slot := max(first, 0); slot <= min(last, Slots-1); slot++ {
		if from := t[slot].Load(); from == nil || from.shard != to.shard {
			t[slot].Store(to)
		}
	}
}
