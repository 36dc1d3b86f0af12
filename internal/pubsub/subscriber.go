package pubsub

import (
	"context"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/internal/pause"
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
	// changes has the channels that have come (true) or gone since the node was last told. It is
	// nil while there is no subscription, and guarded by Hub.mu.
	changes map[string]bool
}

// run lasts until the nodes are closed.
//
// Servers refuse SUBSCRIBE in many ways: with any words, or by hanging up. So the pause doubles
// whenever a subscription ends before its first event, for as long as the server is otherwise up.
func (s *subscriber) run(ctx context.Context) {
	n := s.nodes.Nodes[s.index]
	refusalPause := resubscribeAfter
	for ctx.Err() == nil {
		after, wake := resubscribeAfter, s.wake
		if !n.Shard(s.shard).Up() {
			refusalPause = resubscribeAfter
		} else if s.begin() {
			worked := s.serve(ctx, n.Subscribe(ctx, s.shard))
			s.end()
			if worked {
				refusalPause = resubscribeAfter
			} else {
				after, wake = refusalPause, nil // a new channel would fare no better
				refusalPause = min(2*refusalPause, longestRefusalPause)
			}
		}
		pause.For(ctx, wake, after)
	}
}

// serve sends each change of the channels until the subscription breaks, and reports whether it had any event.
func (s *subscriber) serve(ctx context.Context, subscription transport.Subscription) (worked bool) {
	var receiving sync.WaitGroup
	defer receiving.Wait()
	defer subscription.Close()
	ctx, broken := context.WithCancel(ctx)
	defer broken()
	err := s.sendChanges(subscription)
	if err != nil {
		return false
	}
	receiving.Go(func() {
		defer broken()
		for event, err := subscription.Receive(); err == nil; event, err = subscription.Receive() {
			worked = true
			s.deliver(s.index, event)
		}
	})
	for err == nil {
		pause.For(ctx, s.wake, linger) // after which idle channels are swept
		if err = ctx.Err(); err == nil {
			err = s.sendChanges(subscription)
		}
	}
	return // worked is read once the receiver has ended
}

// sendChanges sends one command for each channel, so that a denial does not spread.
func (s *subscriber) sendChanges(subscription transport.Subscription) error {
	s.mu.Lock()
	s.sweep()
	changes := s.changes
	s.changes = make(map[string]bool)
	s.mu.Unlock()
	for name, wanted := range changes {
		send := subscription.Remove
		if wanted {
			send = subscription.Add
		}
		if err := send(name); err != nil {
			return err
		}
	}
	return nil
}

// begin counts every channel as new, and reports whether there are any.
func (s *subscriber) begin() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sweep()
	changes := make(map[string]bool)
	for name, c := range s.channels {
		if s.carries(c) {
			changes[name] = true
		}
	}
	if len(changes) > 0 {
		s.changes = changes
	}
	return len(changes) > 0
}

func (s *subscriber) carries(c *channel) bool { return c.carriers[s.index] == s }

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
