package engine

import (
	"hash/maphash"
	"sync/atomic"
	"time"
)

// crowdedFor is how long a name that had a line is expected to have one still.
const crowdedFor = 100 * time.Millisecond

var crowdedSeed = maphash.MakeSeed()

// crowded remembers a few names for which this client has just had to wait. Their
// next waiter joins the line at once, and saves the SET that would be refused.
type crowded [32]atomic.Pointer[crowdedName]

type crowdedName struct {
	key   gateKey
	until time.Time
}

func (c *crowded) slot(key gateKey) *atomic.Pointer[crowdedName] {
	return &c[maphash.String(crowdedSeed, key.name)%uint64(len(c))]
}

func (c *crowded) add(key gateKey) {
	c.slot(key).Store(&crowdedName{key, time.Now().Add(crowdedFor)})
}

func (c *crowded) has(key gateKey) bool {
	name := c.slot(key).Load()
	return name != nil && name.key == key && time.Now().Before(name.until)
}
