package node

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/quorum"
)

// linger is how long a channel stays subscribed after its last waiter, so that a
// busy name is subscribed once.
const linger = 5 * time.Second

// topics is the channels that a set's waiters want, on every node.
type topics struct {
	mu      sync.Mutex
	byName  map[string]*topic
	changed []chan struct{} // one for each node's subscriber; nil until the first Watch
}

type topic struct {
	watchers  map[string]*Watcher // by the message that wakes them
	idleSince time.Time
	confirmed Mask
}

// Watcher hears the wake-ups for one waiter. They are hints: any may be missed.
type Watcher struct {
	// Woken has a value when a node has sent the waiter's message, or has confirmed
	// the subscription, before which a message may have gone unheard.
	Woken chan struct{}

	set     *Set
	message string
	topics  []*topic
	nodes   Mask // that have woken it since Reset
}

// Watch listens for a message on channels. It does no I/O.
func (s *Set) Watch(channels []string, message string) *Watcher {
	w := &Watcher{Woken: make(chan struct{}, 1), set: s, message: message}
	t := &s.topics
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.changed == nil {
		t.byName = make(map[string]*topic)
		for _, n := range s.Nodes {
			changed := make(chan struct{}, 1)
			t.changed = append(t.changed, changed)
			s.running.Go(func() { n.subscribe(changed) })
		}
	}
	for _, name := range channels {
		if t.byName[name] == nil {
			t.byName[name] = &topic{watchers: make(map[string]*Watcher)}
			for _, changed := range t.changed {
				nudge(changed)
			}
		}
		t.byName[name].watchers[message] = w
		w.topics = append(w.topics, t.byName[name])
	}
	return w
}

// Stop ends the watch.
func (w *Watcher) Stop() {
	w.set.topics.mu.Lock()
	defer w.set.topics.mu.Unlock()
	for _, topic := range w.topics {
		delete(topic.watchers, w.message)
		topic.idleSince = time.Now()
	}
}

// Reset forgets the wake-ups so far.
func (w *Watcher) Reset() {
	select {
	case <-w.Woken:
	default:
	}
	w.nodes.bits.Store(0)
}

// WokenByMajority reports whether most nodes have woken the waiter since Reset.
func (w *Watcher) WokenByMajority() bool { return w.nodes.count() >= quorum.Majority(len(w.set.Nodes)) }

// Listening reports whether any majority has a node that would be heard.
func (w *Watcher) Listening() bool {
	return !slices.ContainsFunc(w.topics, func(t *topic) bool {
		return t.confirmed.count() < quorum.Majority(len(w.set.Nodes))
	})
}

func (w *Watcher) wake(node int) {
	w.nodes.Add(node)
	nudge(w.Woken)
}

func nudge(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// wanted returns the topics to be subscribed, after dropping those long unused.
func (t *topics) wanted() map[string]*topic {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.byName, func(_ string, topic *topic) bool {
		return len(topic.watchers) == 0 && time.Since(topic.idleSince) > linger
	})
	return maps.Clone(t.byName)
}

func (t *topics) deliver(node int, channel, message string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if topic := t.byName[channel]; topic != nil && topic.watchers[message] != nil {
		topic.watchers[message].wake(node)
	}
}

func (t *topics) confirm(node int, channel string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if topic := t.byName[channel]; topic != nil {
		topic.confirmed.Add(node)
		for _, w := range topic.watchers {
			w.wake(node)
		}
	}
}

// unconfirm records that a node's subscription has broken.
func (t *topics) unconfirm(node int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, topic := range t.byName {
		if topic.confirmed.Remove(node) {
			for _, w := range topic.watchers {
				w.wake(node) // it may have to poll now
			}
		}
	}
}
