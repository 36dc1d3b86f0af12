package node

import (
	"errors"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	// quietFor is how long a subscription may be silent before it is pinged, and
	// then again before it is replaced.
	quietFor = 2 * time.Second
	// resubscribeAfter is the pause after a subscription has broken.
	resubscribeAfter = 250 * time.Millisecond
)

// subscribe keeps the node's one subscription until the set is closed.
func (n *Node) subscribe(changed <-chan struct{}) {
	for {
		if len(n.set.topics.wanted()) > 0 && n.Up() {
			n.session(changed)
			n.set.topics.unconfirm(n.index)
		}
		select {
		case <-n.set.ctx.Done():
			return
		case <-changed:
		case <-time.After(resubscribeAfter):
		}
	}
}

// session keeps one connection's channels in step with the topics, until it breaks.
func (n *Node) session(changed <-chan struct{}) {
	ctx := n.set.ctx
	pubsub := n.client.Subscribe(ctx)
	var broken chan struct{}
	defer func() {
		_ = pubsub.Close() // ends the reader; there is nothing to lose
		if broken != nil {
			<-broken
		}
	}()
	sweep := time.NewTicker(linger)
	defer sweep.Stop()
	var subscribed map[string]*topic
	for {
		wanted := n.set.topics.wanted()
		// One command for each channel, so that a denial does not spread.
		for name, topic := range wanted {
			if subscribed[name] != topic && pubsub.Subscribe(ctx, name) != nil {
				return
			}
		}
		for name := range subscribed {
			if wanted[name] == nil && pubsub.Unsubscribe(ctx, name) != nil {
				return
			}
		}
		if subscribed = wanted; broken == nil {
			broken = make(chan struct{})
			go func() {
				defer close(broken)
				n.receive(pubsub)
			}()
		}
		select {
		case <-changed:
		case <-sweep.C:
		case <-broken:
			return
		case <-ctx.Done():
			return
		}
	}
}

// receive delivers messages until the connection breaks or goes silent, which
// go-redis would not notice.
func (n *Node) receive(pubsub *redis.PubSub) {
	for pinged := false; ; {
		received, err := pubsub.ReceiveTimeout(n.set.ctx, quietFor)
		silent := errors.Is(err, os.ErrDeadlineExceeded)
		switch {
		case silent && (pinged || pubsub.Ping(n.set.ctx) != nil):
			return
		case err != nil && !silent && !redis.HasErrorPrefix(err, "NOPERM"):
			return // a denied channel is just never confirmed
		}
		pinged = silent
		switch m := received.(type) {
		case *redis.Message:
			n.set.topics.deliver(n.index, m.Channel, m.Payload)
		case *redis.Subscription:
			if m.Kind == "subscribe" {
				n.set.topics.confirm(n.index, m.Channel)
			}
		}
	}
}
