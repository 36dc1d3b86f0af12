package lease

import (
	"sync/atomic"

	"github.com/goredlock/go-redlock/internal/node"
)

// reigns has, for each node, the reign of the last process there whose yes counted. The usual
// five nodes need no allocation.
type reigns struct {
	first [5]atomic.Uint64
	rest  *[]atomic.Uint64
}

func (r *reigns) makeRoom(nodes int) {
	if nodes > len(r.first) {
		r.rest = new(make([]atomic.Uint64, nodes-len(r.first)))
	}
}

func (r *reigns) on(i int) node.Reign { return node.Reign(r.cell(i).Load()) }

func (r *reigns) set(i int, reign node.Reign) { r.cell(i).Store(uint64(reign)) }

func (r *reigns) cell(i int) *atomic.Uint64 {
	if i < len(r.first) {
		return &r.first[i]
	}
	return &(*r.rest)[i-len(r.first)]
}
