package wait

import (
	_ "embed"
	"time"

	"github.com/goredlock/go-redlock/internal/round"
	"github.com/goredlock/go-redlock/scripts"
)

// The nodes see one place for all of a client's callers. For an operator's sake they are told how many
// those are, but only now and then, so that a line that moves pays next to nothing for it.
const (
	countAfter = 500 * time.Millisecond
	countLife  = 30 * time.Second
)

//go:embed count.lua
var countSource string

var countScript = scripts.New(countSource)

// headCount is what the nodes have been told of a queue.
type headCount struct {
	place  string // the head's
	told   int    // callers behind it
	toldAt time.Time
	due    bool // a timer will call sendCount
}

// countSoon needs qs.mu.
func (qs *queues) countSoon(key queueKey) {
	if q := qs.byKey[key]; !q.count.due {
		q.count.due = true
		time.AfterFunc(countAfter, func() { qs.sendCount(key, q) })
	}
}

func (qs *queues) sendCount(key queueKey, q *queue) {
	qs.mu.Lock()
	c, last, behind, now := &q.count, q.last, q.seats.Len(), time.Now()
	c.due = false
	waits := qs.byKey[key] == q && c.place != ""
	news := waits && (behind != c.told || (behind > 0 && now.Sub(c.toldAt) > countLife/2))
	if news {
		c.told, c.toldAt = behind, now
	}
	if waits && behind > 0 {
		qs.countSoon(key)
	}
	place := c.place
	qs.mu.Unlock()
	for i := 0; news && i < len(last.Parts); i++ {
		key := last.Parts[i].Key
		call := countScript.With([]string{scripts.SideKey(key, "line"), scripts.SideKey(key, "callers")}, place, 1+behind, countLife.Milliseconds())
		round.NewQuery(qs.nodes, key, call).Start(round.Rules{Judge: round.Held{}})
	}
}
