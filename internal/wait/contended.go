package wait

import (
	"hash/maphash"
	"sync/atomic"
	"time"
)

// contendedFor is how long a name that had a line is expected to have one still.
const contendedFor = 100 * time.Millisecond

var contendedSeed = maphash.MakeSeed()

// contended remembers a few names for which this client has just had to wait. Their
// next waiter joins the line at once, and saves the SET that would be refused.
type contended [32]atomic.Pointer[contendedName]

type contendedName struct {
	key   queueKey
	until time.Time
}

func (c *contended) slot(key queueKey) *atomic.Pointer[contendedName] {
	return &c[maphash.String(contendedSeed, key.name)%uint64(len(c))]
}

func (c *contended) add(key queueKey) {
	c.slot(key).Store(&contendedName{key, time.Now().Add(contendedFor)})
}

func (c *contended) has(key queueKey) bool {
	name := c.slot(key).Load()
	return name != nil && name.key == key && time.Now().Before(name.until)
}
