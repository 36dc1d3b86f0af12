package wait

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/internal/transport"
)

// resubscribeAfter is the pause after a subscription has broken.
const resubscribeAfter = 250 * time.Millisecond

// subscriber keeps one server's subscription in step with the channels that waiters want.
type subscriber struct {
	*wakeups
	source
	wake chan struct{}
	// changes has the channels that have come or gone since the node was last told. It is
	// nil while there is no subscription, and guarded by wakeups.mu.
	changes map[string]struct{}
}

// run lasts until the nodes are closed.
func (s *subscriber) run(ctx context.Context) {
	n := s.nodes.Nodes[s.index]
	for {
		if n.Shard(s.shard).Up() && s.begin() {
			s.serve(ctx, n.Subscribe(ctx, s.shard))
			s.end()
		}
		select {
		case <-ctx.Done():
			return
		case <-s.wake:
		case <-time.After(resubscribeAfter):
		}
	}
}

// serve lasts until the subscription breaks.
func (s *subscriber) serve(ctx context.Context, subscription transport.Subscription) {
	if s.sendChanges(subscription) != nil {
		subscription.Close()
		return
	}
	broken := make(chan struct{})
	go func() {
		defer close(broken)
		for {
			event, err := subscription.Receive()
			if err != nil {
				return
			}
			s.deliver(s.index, event)
		}
	}()
	defer func() {
		subscription.Close()
		<-broken
	}()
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
