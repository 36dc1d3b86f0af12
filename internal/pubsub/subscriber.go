package pubsub

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
)

const (
	// resubscribeAfter is the pause after a subscription has broken.
	resubscribeAfter = 250 * time.Millisecond
	// longestRefusalPause is the most that it grows to, on a server that lets nobody subscribe.
	longestRefusalPause = 30 * time.Second
)

// subscriber keeps one server's subscription in step with the channels that waiters want.
type subscriber struct {
	*Hub
	source
	wake chan struct{}
	// changes has the channels that have come or gone since the node was last told. It is
	// nil while there is no subscription, and guarded by Hub.mu.
	changes map[string]struct{}
}

// run lasts until the nodes are closed.
//
// Servers refuse SUBSCRIBE in many ways: with any words, or by hanging up. So the pause doubles
// whenever a subscription ends before its first event, for as long as the server is otherwise up.
func (s *subscriber) run(ctx context.Context) {
	n := s.nodes.Nodes[s.index]
	refusalPause := resubscribeAfter
	for {
		pause, wake := resubscribeAfter, s.wake
		if !n.Shard(s.shard).Up() {
			refusalPause = resubscribeAfter
		} else if s.begin() {
			worked := s.serve(ctx, n.Subscribe(ctx, s.shard))
			s.end()
			if worked {
				refusalPause = resubscribeAfter
			} else {
				pause, wake = refusalPause, nil // a new channel would fare no better
				refusalPause = min(2*refusalPause, longestRefusalPause)
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-wake:
		case <-time.After(pause):
		}
	}
}

// serve lasts until the subscription breaks, and reports whether it had any event.
func (s *subscriber) serve(ctx context.Context, subscription transport.Subscription) (worked bool) {
	if s.sendChanges(subscription) != nil {
		subscription.Close()
		return false
	}
	broken := make(chan struct{}) // worked may be read once it is closed
	go func() {
		defer close(broken)
		for {
			event, err := subscription.Receive()
			if err != nil {
				return
			}
			worked = true
			s.deliver(s.index, event)
		}
	}()
	s.keepInStep(ctx, subscription, broken)
	subscription.Close()
	<-broken
	return worked
}

// keepInStep sends each change of the channels, until the subscription breaks.
func (s *subscriber) keepInStep(ctx context.Context, subscription transport.Subscription, broken <-chan struct{}) {
	sweep := time.NewTicker(linger)
	defer sweep.Stop()
	for s.sendChanges(subscription) == nil {
		select {
		case <-s.wake:
		case <-sweep.C:
		case <-broken:
			return
		case <-ctx.Done():
			return
		}
	}
}

// sendChanges sends one command for each channel, so that a denial does not spread.
func (s *subscriber) sendChanges(subscription transport.Subscription) error {
	wanted, unwanted := s.takeChanges()
	for _, name := range wanted {
		if err := subscription.Add(name); err != nil {
			return err
		}
	}
	for _, name := range unwanted {
		if err := subscription.Remove(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *subscriber) takeChanges() (wanted, unwanted []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	for name := range s.changes {
		if s.carries(s.channels[name]) {
			wanted = append(wanted, name)
		} else {
			unwanted = append(unwanted, name)
		}
	}
	s.changes = make(map[string]struct{})
	return wanted, unwanted
}

// begin counts every channel as new, and reports whether there are any.
func (s *subscriber) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	changes := make(map[string]struct{})
	for name, c := range s.channels {
		if s.carries(c) {
			changes[name] = struct{}{}
		}
	}
	if len(changes) > 0 {
		s.changes = changes
	}
	return len(changes) > 0
}

func (s *subscriber) carries(c *channel) bool { return c != nil && c.carriers[s.index] == s }

// end wakes the waiters that relied on the subscription, as they may have to poll now.
func (s *subscriber) end() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.changes = nil
	for _, c := range s.channels {
		if s.carries(c) && c.confirmed.Remove(s.index) {
			c.wakeAll(s.index)
		}
	}
}
