// Package pubsub keeps a client subscribed, on every node, to the channels on which it is woken.
// A wake-up is only a hint: any may be missed.
package pubsub

import (
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/node"
	"github.com/goredlock/go-redlock/internal/pause"
	"github.com/goredlock/go-redlock/internal/transport"
	"github.com/goredlock/go-redlock/quorum"
)

// linger is how long a channel stays subscribed after its last waiter, so that a busy name
// is subscribed once.
const linger = 5 * time.Second

// Hub is the channels of one client.
type Hub struct {
	nodes *node.Set

	mu          sync.Mutex
	channels    map[string]*channel
	subscribers map[source]*subscriber // each is made when it is first needed
	swept       time.Time
	closed      bool
}

// NewHub returns a hub that connects when it is first listened to.
func NewHub(nodes *node.Set) *Hub {
	return &Hub{nodes: nodes, channels: make(map[string]*channel), subscribers: make(map[source]*subscriber)}
}

// Close lets no further subscription start. Those that have started end with the nodes.
func (h *Hub) Close() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.closed = true
}

// source is one shard of one node. Each has its own subscription, so that they fail apart.
type source struct{ index, shard int }

type channel struct {
	carriers  []*subscriber        // one on each node
	listeners map[string]*Listener // by the message that wakes them
	idleSince time.Time
	confirmed node.Mask // the nodes on which it is subscribed
}

// Listener hears the wake-ups for one waiter.
type Listener struct {
	// Woken has a value when a node has sent the waiter's message, or has confirmed the
	// subscription, before which a message may have gone unheard.
	Woken   chan struct{}
	wokenBy node.Mask // since Reset

	hub      *Hub
	message  string
	channels []*channel
}

// Listen returns a listener for one message on any of the channels. It does no I/O. A channel has
// one listener for each message.
func (h *Hub) Listen(names []string, message string) *Listener {
	l := &Listener{Woken: make(chan struct{}, 1), hub: h, message: message}
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, name := range names {
		if h.channels[name] == nil {
			h.channels[name] = &channel{carriers: h.carriersOf(name), listeners: make(map[string]*Listener)}
			h.channels[name].changed(name, true)
		}
		h.channels[name].listeners[message] = l
		l.channels = append(l.channels, h.channels[name])
	}
	h.sweep()
	return l
}

// Stop ends the listening.
func (l *Listener) Stop() {
	l.hub.mu.Lock()
	defer l.hub.mu.Unlock()
	for _, c := range l.channels {
		delete(c.listeners, l.message)
		c.idleSince = time.Now()
	}
}

// Reset forgets the wake-ups so far.
func (l *Listener) Reset() {
	select {
	case <-l.Woken:
	default:
	}
	l.wokenBy.Clear()
}

// WokenByMajority reports whether a majority of the nodes has woken it since Reset.
func (l *Listener) WokenByMajority() bool { return l.hub.isMajority(&l.wokenBy) }

// IsHeard reports whether any majority has a node whose wake-up would get through.
func (l *Listener) IsHeard() bool {
	return !slices.ContainsFunc(l.channels, func(c *channel) bool { return !l.hub.isMajority(&c.confirmed) })
}

func (h *Hub) isMajority(nodes *node.Mask) bool {
	return quorum.Enough(nodes.Len(), len(h.nodes.Nodes))
}

// Wake wakes the listener without a word from any node.
func (l *Listener) Wake() { pause.Signal(l.Woken) }

func (l *Listener) wake(node int) {
	l.wokenBy.Add(node)
	l.Wake()
}

// deliver passes on an event from a node's subscription.
func (h *Hub) deliver(node int, event transport.Event) {
	h.mu.Lock()
	defer h.mu.Unlock()
	c := h.channels[event.Channel]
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

// The methods below need h.mu.

// carriersOf returns the subscribers for a channel, which is in its lock's slot. They can stay
// when the slot moves, as a Cluster passes each message to all of its members.
func (h *Hub) carriersOf(name string) []*subscriber {
	carriers := make([]*subscriber, len(h.nodes.Nodes))
	for i, n := range h.nodes.Nodes {
		from := source{i, n.Route(name)}
		if h.subscribers[from] == nil {
			h.subscribers[from] = &subscriber{Hub: h, source: from, wake: make(chan struct{}, 1)}
			if !h.closed {
				h.nodes.Go(h.subscribers[from].run)
			}
		}
		carriers[i] = h.subscribers[from]
	}
	return carriers
}

// changed tells its subscribers that a channel has come or gone.
func (c *channel) changed(name string, wanted bool) {
	for _, s := range c.carriers {
		if s.changes != nil {
			s.changes[name] = wanted
		}
		pause.Signal(s.wake)
	}
}

// sweep drops the channels that have long been idle. It looks at all of them, so it does so seldom.
func (h *Hub) sweep() {
	if time.Since(h.swept) < linger/2 {
		return
	}
	h.swept = time.Now()
	for name, c := range h.channels {
		if len(c.listeners) == 0 && time.Since(c.idleSince) > linger {
			delete(h.channels, name)
			c.changed(name, false)
		}
	}
}
