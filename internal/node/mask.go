package node

import (
	"math/bits"
	"sync/atomic"
)

// maxNodes is the number of indexes that a Mask can hold.
const maxNodes = 32

// Mask is a set of node indexes that is safe for concurrent use.
type Mask struct{ bits atomic.Uint32 }

// Add puts a node in the set.
func (m *Mask) Add(node int) { m.bits.Or(1 << node) }

// Remove takes a node out of the set, and reports whether it was there.
func (m *Mask) Remove(node int) bool { return m.Has(node) && m.bits.And(^(1<<node))&(1<<node) != 0 }

// Has reports whether a node is in the set.
func (m *Mask) Has(node int) bool { return m.bits.Load()&(1<<node) != 0 }

// Len returns the number of nodes in the set.
func (m *Mask) Len() int { return bits.OnesCount32(m.bits.Load()) }

// Clear empties the set.
func (m *Mask) Clear() { m.bits.Store(0) }
