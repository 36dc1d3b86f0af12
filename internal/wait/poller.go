package wait

import (
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/goredlock/go-redlock/internal/cluster"
	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pubsub"
)

const (
	// crowd is the most places that a client keeps alive by attempts alone.
	crowd = 64
	// pageSize keeps a poll short, as other requests may have to wait for it.
	pageSize = 256
	// keepEach is the time between two places being kept, which takes two commands.
	keepEach = 2 * time.Millisecond
	// placeLife is PLACE_LIFE in line.lua.
	placeLife        = 2 * time.Second
	longestPlaceLife = time.Minute
)

// poller makes waiting cheap for a client that stands in many lines. A waiter's attempts
// have two jobs: to notice a change that nobody announced, and to keep its place alive. While
// one holder has the lock, the poller does both, for a page of waiters in one call. It polls
// as often as they would have asked, and rouses those that should ask again.
//
// Places cannot be kept in one command, so the more there are, the longer each is made to
// last. call_roll in line.lua sees to it that this holds nobody up if the client dies.
type poller struct {
	nodes    *node.Set
	standing atomic.Int64 // the client's waiters that are in a line, idle or not

	mu    sync.Mutex
	pages map[pageKind][]*page
}

// idler is a waiter that makes no attempt until it is woken.
type idler struct {
	key, line, place string
	holder           string // the value that is in its way
	listener         *pubsub.Listener
	keepAt           time.Time // zero until its place has been kept; guarded by poller.mu
}

// pageKind is equal for idlers that can share a poll.
type pageKind struct {
	every time.Duration
	slot  int // a node that is sharded takes no call whose keys are in several
}

// page lasts as long as it has idlers.
type page struct {
	pageKind
	idlers map[*idler]struct{}
	timer  *time.Timer
}

func (pr *poller) isCrowded() bool { return pr.standing.Load() > crowd }

// watch polls for an idler about once in every, until stop is called.
func (pr *poller) watch(i *idler, every time.Duration) (stop func()) {
	kind := pageKind{every: every}
	for _, n := range pr.nodes.Nodes {
		if process := n.For(i.key).Process(); process != nil && !n.MixesKeys(process) {
			kind.slot = cluster.Slot(i.key)
		}
	}
	pr.mu.Lock()
	defer pr.mu.Unlock()
	p := pr.pageWithRoom(kind)
	p.idlers[i] = struct{}{}
	return func() { pr.remove(i, p) }
}

// pageWithRoom needs pr.mu.
func (pr *poller) pageWithRoom(kind pageKind) *page {
	for _, p := range pr.pages[kind] {
		if len(p.idlers) < pageSize {
			return p
		}
	}
	p := &page{pageKind: kind, idlers: make(map[*idler]struct{})}
	p.timer = time.AfterFunc(jitter(kind.every), func() {
		if poll := pr.nextPoll(p); poll != nil {
			poll.send(pr.nodes)
		}
	})
	pr.pages[kind] = append(pr.pages[kind], p)
	return p
}

func (pr *poller) remove(i *idler, from *page) {
	pr.mu.Lock()
	defer pr.mu.Unlock()
	delete(from.idlers, i)
	if len(from.idlers) > 0 {
		return
	}
	from.timer.Stop()
	pr.pages[from.pageKind] = slices.DeleteFunc(pr.pages[from.pageKind], func(p *page) bool { return p == from })
	if len(pr.pages[from.pageKind]) == 0 {
		delete(pr.pages, from.pageKind)
	}
}

// nextPoll returns the poll that is due for a page, if any, and sets the time of the one after.
func (pr *poller) nextPoll(p *page) *batchPoll {
	pr.mu.Lock()
	defer pr.mu.Unlock()
	if len(p.idlers) == 0 {
		return nil
	}
	p.timer.Reset(jitter(p.every))
	standing := pr.standing.Load()
	if standing <= crowd {
		for i := range p.idlers {
			i.listener.Wake()
		}
		return nil
	}
	now, period := time.Now(), min(time.Duration(standing)*keepEach, longestPlaceLife-placeLife)
	poll := &batchPoll{idlers: make([]*idler, 0, len(p.idlers)), life: period + placeLife}
	for i := range p.idlers {
		if !now.Before(i.keepAt) {
			poll.keep = append(poll.keep, len(poll.idlers))
			i.kept(now, period)
		}
		poll.idlers = append(poll.idlers, i)
	}
	return poll
}

// kept cuts the first period short at random, or waiters that came together would always be due together.
func (i *idler) kept(now time.Time, period time.Duration) {
	if i.keepAt.IsZero() {
		period = rand.N(period)
	}
	i.keepAt = now.Add(period)
}
