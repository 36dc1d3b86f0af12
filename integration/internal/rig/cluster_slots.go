package rig

import (
	"context"
	"strconv"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/testbed"
)

// Slot returns a key's slot. It asks no server, as any of them may be frozen.
func Slot(key string) int {
	if _, rest, opened := strings.Cut(key, "{"); opened {
		if tag, _, closed := strings.Cut(rest, "}"); closed && tag != "" {
			key = tag
		}
	}
	var crc uint16 // CRC-16/XMODEM
	for _, b := range []byte(key) {
		crc ^= uint16(b) << 8
		for range 8 {
			crc = crc<<1 ^ crc>>15*0x1021
		}
	}
	return int(crc) % testbed.SlotCount
}

// ShardOf returns the shard that owns a key's slot.
func (c *Cluster) ShardOf(key string) *Shard { return c.owners[Slot(key)] }

// Name returns a key that starts with prefix and belongs to this shard.
func (s *Shard) Name(prefix string) string { return s.Names(prefix, 1)[0] }

// Names returns n keys that start with prefix and belong to this shard, each in
// a slot of its own.
func (s *Shard) Names(prefix string, n int) (names []string) {
	s.cluster.t.Helper()
	used := map[int]bool{}
	for i := 0; len(names) < n; i++ {
		require.Less(s.cluster.t, i, 10*testbed.SlotCount, "the shard has too few slots")
		name := prefix + strconv.Itoa(i)
		if slot := Slot(name); s.cluster.owners[slot] == s && !used[slot] {
			used[slot] = true
			names = append(names, name)
		}
	}
	return names
}

// Move is a slot on its way from one shard to another.
type Move struct {
	From, To *Shard

	slot int
}

// steps is for the shards' present primaries.
func (m *Move) steps() testbed.Move {
	c := m.From.cluster
	return testbed.Move{Cluster: c.cluster, Slot: m.slot, From: c.index(m.From.Primary), To: c.index(m.To.Primary), Timeout: Patience}
}

// BeginMove marks the slot of key as moving, and moves no key yet. From here on,
// the source answers ASK for a key that it lacks, and TRYAGAIN if it lacks only some.
func (c *Cluster) BeginMove(key string, to *Shard) *Move {
	c.t.Helper()
	m := &Move{From: c.ShardOf(key), To: to, slot: Slot(key)}
	require.NoError(c.t, m.steps().Begin(context.Background()))
	return m
}

// Left returns the slot's keys that are still at the source.
func (m *Move) Left() []string {
	c := m.From.cluster
	c.t.Helper()
	keys, err := m.steps().Left(context.Background())
	require.NoError(c.t, err)
	return keys
}

// Carry moves those of these keys that exist, all at once.
func (m *Move) Carry(keys ...string) {
	c := m.From.cluster
	c.t.Helper()
	require.NoError(c.t, m.steps().Carry(context.Background(), keys...))
}

// CarryAll moves every key of the slot, and leaves the slot marked as moving.
func (m *Move) CarryAll() {
	m.From.cluster.t.Helper()
	require.NoError(m.From.cluster.t, m.steps().CarryAll(context.Background()))
}

// Finish moves the keys that are left, and gives the slot to its new shard.
func (m *Move) Finish() {
	c := m.From.cluster
	c.t.Helper()
	m.CarryAll()
	require.NoError(c.t, m.steps().Assign(context.Background(), each(c.Primaries(), c.index)))
	c.owners[m.slot] = m.To
}
