package transport

import (
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

var (
	errClosed    = errors.New("the client is closed")
	errNoPrimary = errors.New("no primary was named")
)

// shard is a primary and its replicas. It keeps its number when another member takes over,
// so that its queue and its history go with it.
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
	// unlisted is set if a redirection has led to it, and the map of slots has yet to.
	unlisted bool
	history  *history
}

// shardMap says which shard owns a key, and has a client for each. Whatever is not a
// Cluster is shard 0 for good.
//
// go-redis has such a map too, but it sends to all shards in one call, so that a frozen one
// holds up the rest, and it can take a minute to find a promoted replica.
type shardMap struct {
	owners atomic.Pointer[[slots]atomic.Int32] // nil while shard 0 has every key
	// learned has, for each slot, how long after start its owner was learned. It is made with owners.
	learned *[slots]atomic.Int64
	start   time.Time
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
	m := &shardMap{start: time.Now(), given: first.given, newClient: newClient, clients: make(map[string]*redis.Client)}
	m.add(first)
	return m
}

func (m *shardMap) route(key string) int {
	if owners := m.owners.Load(); owners != nil {
		return int(owners[Slot(key)].Load())
	}
	return 0
}

func (m *shardMap) ownerLearned(key string) time.Time {
	if m.owners.Load() == nil {
		return time.Time{}
	}
	return m.start.Add(time.Duration(m.learned[Slot(key)].Load()))
}

// hasMap reports whether the Cluster has shown its slots.
func (m *shardMap) hasMap() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.surveyed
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
		return discreet{s.given}, nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.closed {
		return nil, errClosed
	}
	if s.primary == "" {
		return nil, errNoPrimary
	}
	if m.clients[s.primary] == nil {
		m.clients[s.primary] = m.newClient(s.primary)
	}
	return discreet{m.clients[s.primary]}, nil
}

// follow returns the shard that a server has redirected a key to. If the key has moved for
// good, the map is put right.
func (m *shardMap) follow(key, addr string, forGood bool) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	number := slices.IndexFunc(m.shards, func(s *shard) bool { return slices.Contains(s.members, addr) })
	if number < 0 {
		number = m.add(&shard{members: []string{addr}, empty: true, unlisted: m.surveyed})
	}
	m.setPrimary(m.shards[number], addr)
	m.shards[number].leaveGiven()
	if forGood {
		m.shards[number].empty = false
		owners := m.table()
		m.assign(owners, Slot(key), number, time.Since(m.start))
		m.owners.Store(owners)
	}
	return number
}

// install takes over a reply to CLUSTER SLOTS, in which each range has its primary first.
func (m *shardMap) install(ranges []redis.ClusterSlot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	// Not in place at first, as shard 0 may be unable to take the keys meanwhile.
	owners, now := m.table(), time.Since(m.start)
	if first := m.shards[0]; first.given != nil && (m.owners.Load() == nil || (!first.troubled && !first.empty)) {
		m.adoptLoneShard(ranges)
	}
	numbers := m.match(ranges)
	for _, r := range ranges {
		number := numbers[r.Nodes[0].Addr]
		s := m.shards[number]
		m.setPrimary(s, r.Nodes[0].Addr)
		s.members, s.empty, s.unlisted = addressesOf(r), false, false
		for slot := max(r.Start, 0); slot <= min(r.End, slots-1); slot++ {
			m.assign(owners, slot, number, now)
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

// add returns the number of a new shard.
func (m *shardMap) add(s *shard) int {
	s.history, m.shards = new(history), append(m.shards, s)
	return len(m.shards) - 1
}

// table returns the owners, or a new table for the caller to fill in and store.
func (m *shardMap) table() *[slots]atomic.Int32 {
	if owners := m.owners.Load(); owners != nil {
		return owners
	}
	m.learned = new([slots]atomic.Int64)
	return new([slots]atomic.Int32)
}

func (m *shardMap) assign(owners *[slots]atomic.Int32, slot, number int, now time.Duration) {
	if owners[slot].Load() != int32(number) || m.learned[slot].Load() == 0 {
		m.learned[slot].Store(int64(max(now, 1))) // first, so that no request finds the new owner with the old date
		owners[slot].Store(int32(number))
	}
}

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
			numbers[r.Nodes[0].Addr] = m.add(new(shard))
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
	for _, s := range m.shards {
		s.history.dropFormer()
	}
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
