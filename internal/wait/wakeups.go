package wait

import (
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

// linger is how long a channel stays subscribed after its last waiter, so that a busy name
// is subscribed once.
const linger = 5 * time.Second

// wakeups is the channels that a client's waiters listen on, on every node. A wake-up is
// only a hint: any may be missed.
type wakeups struct {
	nodes *node.Set

	mu          sync.Mutex
	channels    map[string]*channel
	subscribers map[source]*subscriber // each is made when it is first needed
	swept       time.Time
}

// source is one shard of one node. Each has its own subscription, so that they fail apart.
type source struct{ index, shard int }

type channel struct {
	carriers  []*subscriber        // one on each node
	listeners map[string]*listener // by the message that wakes them
	idleSince time.Time
	confirmed node.Mask // the nodes on which it is subscribed
}

// listener hears the wake-ups for one waiter.
type listener struct {
	// woken has a value when a node has sent the waiter's message, or has confirmed the
	// subscription, before which a message may have gone unheard.
	woken   chan struct{}
	wokenBy node.Mask // since reset

	wakeups  *wakeups
	message  string
	channels []*channel
}

// listen does no I/O.
func (ws *wakeups) listen(names []string, message string) *listener {
	l := &listener{woken: make(chan struct{}, 1), wakeups: ws, message: message}
	ws.mu.Lock()
	defer ws.mu.Unlock()
	if ws.subscribers == nil {
		ws.channels, ws.subscribers = make(map[string]*channel), make(map[source]*subscriber)
	}
	for _, name := range names {
		if ws.channels[name] == nil {
			ws.channels[name] = &channel{carriers: ws.carriersOf(name), listeners: make(map[string]*listener)}
			ws.channels[name].changed(name)
		}
		ws.channels[name].listeners[message] = l
		l.channels = append(l.channels, ws.channels[name])
	}
	ws.sweep()
	return l
}

func (l *listener) stop() {
	l.wakeups.mu.Lock()
	defer l.wakeups.mu.Unlock()
	for _, c := range l.channels {
		delete(c.listeners, l.message)
		c.idleSince = time.Now()
	}
}

// reset forgets the wake-ups so far.
func (l *listener) reset() {
	select {
	case <-l.woken:
	default:
	}
	l.wokenBy.Clear()
}

func (l *listener) wokenByMajority() bool { return l.wakeups.isMajority(&l.wokenBy) }

// isHeard reports whether any majority has a node whose wake-up would get through.
func (l *listener) isHeard() bool {
	return !slices.ContainsFunc(l.channels, func(c *channel) bool { return !l.wakeups.isMajority(&c.confirmed) })
}

func (ws *wakeups) isMajority(nodes *node.Mask) bool {
	return quorum.Enough(nodes.Len(), len(ws.nodes.Nodes))
}

func (l *listener) wake(node int) {
	l.wokenBy.Add(node)
	nudge(l.woken)
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// deliver passes on an event from a node's subscription.
func (ws *wakeups) deliver(node int, event transport.Event) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	c := ws.channels[event.Channel]
	switch {
	case c == nil:
	case event.Message == "":
		c.confirmed.Add(node)
		c.wakeAll(node)
	case c.listeners[event.Message] != nil:
		c.listeners[event.Message].wake(node)
	}
}

func (c *channel) wakeAll(node int) {
	for _, l := range c.listeners {
		l.wake(node)
	}
}

// The methods below need ws.mu.

// carriersOf returns the subscribers for a channel, which is in its lock's slot. They can stay
// when the slot moves, as a Cluster passes each message to all of its members.
func (ws *wakeups) carriersOf(name string) []*subscriber {
	carriers := make([]*subscriber, len(ws.nodes.Nodes))
	for i, n := range ws.nodes.Nodes {
		from := source{i, n.Route(name)}
		if ws.subscribers[from] == nil {
			ws.subscribers[from] = &subscriber{wakeups: ws, source: from, wake: make(chan struct{}, 1)}
			ws.nodes.Go(ws.subscribers[from].run)
		}
		carriers[i] = ws.subscribers[from]
	}
	return carriers
}

// changed tells its subscribers that a channel has come or gone.
func (c *channel) changed(name string) {
	for _, s := range c.carriers {
		if s.changes != nil {
			s.changes[name] = struct{}{}
		}
		nudge(s.wake)
	}
}

// sweep drops the channels that have long been idle. It looks at all of them, so it does so seldom.
func (ws *wakeups) sweep() {
	if time.Since(ws.swept) < linger/2 {
		return
	}
	ws.swept = time.Now()
	for name, c := range ws.channels {
		if len(c.listeners) == 0 && time.Since(c.idleSince) > linger {
			delete(ws.channels, name)
			c.changed(name)
		}
	}
}
