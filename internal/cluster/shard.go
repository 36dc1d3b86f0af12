package cluster

import (
	"math/rand/v2"
	"slices"
)

// Shard is a primary and its replicas. It keeps its number when another member takes over,
// so that its queue and its history go with it.
type Shard struct {
	Primary string
	Members []string // the primary too
	// ViaGiven is set while the way to the primary is the one address that the user gave.
	ViaGiven bool
	// Moves counts the changes of the way to the primary.
	Moves int
	// Empty is set while it owns no slot.
	Empty bool
	// Failing is set from a failure until the next success.
	Failing bool
	// Unlisted is set if a redirection has led to it, and the map of slots has yet to.
	Unlisted bool
}

func (s *Shard) setPrimary(addr string) (retired string) {
	if s.Primary != addr {
		retired, s.Primary, s.ViaGiven = s.Primary, addr, false
		s.Moves++
	}
	return retired
}

func (s *Shard) leaveGiven() {
	if s.ViaGiven && s.Primary != "" {
		s.ViaGiven = false
		s.Moves++
	}
}

// Snapshot returns a copy of a shard.
func (m *Map) Snapshot(shard int) Shard {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shards[shard]
}

// Shards returns the numbers of those that own a slot, or of all while no owner is known.
func (m *Map) Shards() (numbers []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, s := range m.shards {
		if !s.Empty || !m.HasOwners() {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// SetFailing takes in how the last exchange with a shard went.
func (m *Map) SetFailing(shard int, failing bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shards[shard].Failing = failing
}

// SetPrimary returns the address that addr replaces, if any.
func (m *Map) SetPrimary(shard int, addr string) (retired string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.shards[shard].setPrimary(addr)
}

// LeaveGiven stops using the given address for a shard whose primary has one of its own.
func (m *Map) LeaveGiven(shard int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shards[shard].leaveGiven()
}

// TryOtherWay is for a shard that could not be reached as it was seen. A Cluster of one shard has
// two ways in, and either may be the dead one: the given address, and the one that it announces.
func (m *Map) TryOtherWay(shard int, seen Shard) {
	if !m.hasGiven || seen.Primary == "" || len(m.Shards()) != 1 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := &m.shards[shard]; s.Moves == seen.Moves {
		s.ViaGiven = !seen.ViaGiven
		s.Moves++
	}
}

// MembersToAsk returns the ways to ask for the slots: first the primaries that are in order, and
// last those that are failing, as one that is cut off does not know that it was replaced.
func (m *Map) MembersToAsk(seeds []string) []Shard {
	m.mu.Lock()
	defer m.mu.Unlock()
	var sound, others, failing []Shard
	for _, s := range m.shards {
		switch {
		case s.Empty && s.ViaGiven:
			others = append(others, s)
		case s.Empty:
		case s.Failing:
			failing = append(failing, s)
		default:
			sound = append(sound, s)
		}
		for _, addr := range s.Members {
			if addr != s.Primary {
				others = append(others, Shard{Primary: addr})
			}
		}
	}
	for _, addr := range seeds {
		others = append(others, Shard{Primary: addr})
	}
	rand.Shuffle(len(sound), func(i, j int) { sound[i], sound[j] = sound[j], sound[i] })
	return slices.Concat(sound, others, failing)
}
