package transport

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/redis/go-redis/v9"
)

var errClosed = errors.New("the client is closed")

// shard is a primary and its replicas. It keeps its number when another member takes over,
// so that its queue and what is known of its past go with it.
type shard struct {
	primary string
	members []string // the primary too
	// given is the client that the user gave, for as long as it is the way to the primary.
	given singleServer
	// moves counts the changes of primary.
	moves int
	// empty is set while it owns no slot.
	empty bool
	// troubled is set from a failure until the next success.
	troubled bool
	// heir is set if it appeared after the first map, so that its slots were another's.
	heir bool
}

// shardMap says which shard owns a key, and has a client for each. Whatever is not a
// Cluster is shard 0 for good.
//
// go-redis has such a map too, but it sends to all shards in one call, so that a frozen one
// holds up the rest, and it can take a minute to find a promoted replica.
type shardMap struct {
	owners atomic.Pointer[[slots]atomic.Int32] // nil while shard 0 has every key
	// newClient returns a client for a member.
	newClient func(addr string) *redis.Client

	// given is the user's client, if that is for one address.
	given singleServer

	mu       sync.Mutex
	shards   []*shard
	clients  map[string]*redis.Client
	surveyed bool // a map has been installed
	closed   bool
}

func newShardMap(first *shard, newClient func(string) *redis.Client) *shardMap {
	return &shardMap{shards: []*shard{first}, given: first.given, newClient: newClient, clients: make(map[string]*redis.Client)}
}

func (m *shardMap) route(key string) int {
	if owners := m.owners.Load(); owners != nil {
		return int(owners[Slot(key)].Load())
	}
	return 0
}

// owning returns the shards that own a slot, or shard 0 until there is a map.
func (m *shardMap) owning() (numbers []int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, s := range m.shards {
		if !s.empty || m.owners.Load() == nil {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// look returns a copy of a shard.
func (m *shardMap) look(number int) shard {
	m.mu.Lock()
	defer m.mu.Unlock()
	return *m.shards[number]
}

func (m *shardMap) setTroubled(number int, troubled bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shards[number].troubled = troubled
}

// leaveGiven stops using the user's client for a shard whose primary has an address.
func (m *shardMap) leaveGiven(number int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.shards[number].leaveGiven()
}

func (s *shard) leaveGiven() {
	if s.given != nil && s.primary != "" {
		s.given = nil
		s.moves++
	}
}

// tryOtherWay is for a shard that could not be reached as it was seen. A Cluster of one shard has
// two ways in, and either may be the dead one: the user's address, and the one that it announces.
func (m *shardMap) tryOtherWay(number int, seen shard) {
	if m.given == nil || seen.primary == "" || len(m.owning()) != 1 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s := m.shards[number]; s.moves == seen.moves {
		s.given = nil
		if seen.given == nil {
			s.given = m.given
		}
		s.moves++
	}
}

// client returns the way to a shard's primary.
func (m *shardMap) client(s shard) (singleServer, error) {
	if s.given != nil {
		return s.given, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errClosed
	}
	if m.clients[s.primary] == nil {
		m.clients[s.primary] = m.newClient(s.primary)
	}
	return m.clients[s.primary], nil
}

// follow returns the shard that a server has redirected a key to. If the key has moved for
// good, the map is put right.
func (m *shardMap) follow(key, addr string, forGood bool) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	number := slices.IndexFunc(m.shards, func(s *shard) bool { return slices.Contains(s.members, addr) })
	if number < 0 {
		number, m.shards = len(m.shards), append(m.shards, &shard{members: []string{addr}, empty: true, heir: m.surveyed})
	}
	m.setPrimary(m.shards[number], addr)
	m.shards[number].leaveGiven()
	if forGood {
		m.shards[number].empty = false
		m.owners.CompareAndSwap(nil, new([slots]atomic.Int32))
		m.owners.Load()[Slot(key)].Store(int32(number))
	}
	return number
}

// install takes over a reply to CLUSTER SLOTS, in which each range has its primary first.
func (m *shardMap) install(ranges []redis.ClusterSlot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Not in place at first, as shard 0 may be unable to take the keys meanwhile.
	owners := m.owners.Load()
	if owners == nil {
		owners = new([slots]atomic.Int32)
	}
	if first := m.shards[0]; first.given != nil && (m.owners.Load() == nil || (!first.troubled && !first.empty)) {
		m.adoptLoneShard(ranges)
	}
	numbers := m.match(ranges)
	for _, r := range ranges {
		number := numbers[r.Nodes[0].Addr]
		s := m.shards[number]
		m.setPrimary(s, r.Nodes[0].Addr)
		s.members, s.empty = addressesOf(r), false
		for slot := max(r.Start, 0); slot <= min(r.End, slots-1); slot++ {
			owners[slot].Store(int32(number))
		}
	}
	m.owners.Store(owners)
	m.surveyed = true
	for i, s := range m.shards {
		if number, listed := numbers[s.primary]; (!listed || number != i) && !s.empty {
			s.members, s.empty, s.troubled = nil, true, false
			if !listed {
				m.hangUp(s.primary)
			}
		}
	}
}

// The methods below need m.mu.

// adoptLoneShard keeps the user's client for a Cluster of one shard, as the address that
// the server announces may be out of our reach.
func (m *shardMap) adoptLoneShard(ranges []redis.ClusterSlot) {
	primary := ranges[0].Nodes[0].Addr
	if !slices.ContainsFunc(ranges, func(r redis.ClusterSlot) bool { return r.Nodes[0].Addr != primary }) {
		m.shards[0].primary, m.shards[0].members = primary, []string{primary}
	}
}

// match returns the shard for each primary: the one that it was a member of, or a new one.
func (m *shardMap) match(ranges []redis.ClusterSlot) map[string]int {
	numbers, taken := make(map[string]int), make(map[int]bool)
	claim := func(fits func(s *shard, members []string) bool) {
		for _, r := range ranges {
			members := addressesOf(r)
			for i, s := range m.shards {
				if _, matched := numbers[members[0]]; !matched && !taken[i] && fits(s, members) {
					numbers[members[0]], taken[i] = i, true
				}
			}
		}
	}
	claim(func(s *shard, members []string) bool { return s.primary == members[0] && s.members != nil })
	claim(func(s *shard, members []string) bool {
		return slices.ContainsFunc(members, func(addr string) bool { return slices.Contains(s.members, addr) })
	})
	for _, r := range ranges {
		if _, matched := numbers[r.Nodes[0].Addr]; !matched {
			numbers[r.Nodes[0].Addr], m.shards = len(m.shards), append(m.shards, &shard{heir: m.surveyed})
		}
	}
	return numbers
}

func (m *shardMap) setPrimary(s *shard, addr string) {
	if s.primary != addr {
		m.hangUp(s.primary)
		s.primary, s.given = addr, nil
		s.moves++
	}
}

// hangUp closes a member's client, which ends the reads that wait on it.
func (m *shardMap) hangUp(addr string) {
	if client := m.clients[addr]; client != nil {
		delete(m.clients, addr)
		go client.Close() //nolint:errcheck // It can block on TLS, and has nothing to lose.
	}
}

func (m *shardMap) close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.closed = true
	for addr := range m.clients {
		m.hangUp(addr)
	}
}

func addressesOf(r redis.ClusterSlot) []string {
	addresses := make([]string, len(r.Nodes))
	for i, member := range r.Nodes {
		addresses[i] = member.Addr
	}
	return addresses
}
