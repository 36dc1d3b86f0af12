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
	subscribers []*subscriber // one for each node; nil until somebody listens
	swept       time.Time
}

type channel struct {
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
		ws.channels = make(map[string]*channel)
		for i := range ws.nodes.Nodes {
			s := &subscriber{wakeups: ws, index: i, wake: make(chan struct{}, 1)}
			ws.subscribers = append(ws.subscribers, s)
			ws.nodes.Go(s.run)
		}
	}
	for _, name := range names {
		if ws.channels[name] == nil {
			ws.channels[name] = &channel{listeners: make(map[string]*listener)}
			ws.changed(name)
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

// changed tells the subscribers that a channel has come or gone.
func (ws *wakeups) changed(name string) {
	for _, s := range ws.subscribers {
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
			ws.changed(name)
		}
	}
}
