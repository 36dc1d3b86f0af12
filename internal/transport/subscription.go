package transport

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/redis/go-redis/v9"
)

// quietFor is how long a subscription may be silent before it is pinged, and then
// again before it counts as broken.
const quietFor = 2 * time.Second

// Subscription is one pub/sub connection. After an error it is only good for Close.
type Subscription interface {
	Add(channel string) error
	Remove(channel string) error
	// Receive waits for the next event. One goroutine may call it, beside the other methods.
	Receive() (Event, error)
	// Close also ends a Receive.
	Close()
}

// Event is a message on a channel or, if Message is empty, the server's word that the
// channel is subscribed. A channel that an ACL denies has no events.
type Event struct{ Channel, Message string }

type subscription struct {
	ctx    context.Context
	cancel context.CancelFunc
	pubsub *redis.PubSub
}

func (e *endpoint) Subscribe(ctx context.Context, shard int) Subscription {
	ctx, cancel := context.WithCancel(ctx)
	s := e.Snapshot(shard)
	if owning := e.Shards(); s.Empty && len(owning) > 0 { // a Cluster passes each message to all members
		s = e.Snapshot(owning[0])
	}
	client := e.client
	if s.Primary != "" && !s.ViaGiven {
		if member, err := e.clientOf(s); err == nil {
			client = member.WithTimeout(e.IOTimeout)
		}
	}
	// A caller's client is used as it is, as it may have hooks.
	if server, single := client.(singleServer); single && e.Owned {
		client = subscriberUntil(ctx, server.WithTimeout(e.IOTimeout).Options())
	}
	return subscription{ctx, cancel, client.Subscribe(ctx)}
}

// subscriberUntil returns a client like another, which is closed with all its sockets when ctx ends.
// Closing a client is not enough: it leaves a subscription's handshake waiting for a silent server.
func subscriberUntil(ctx context.Context, like *redis.Options) *redis.Client {
	options := memberOptions(like.Addr, like)
	options.ReadTimeout = like.ReadTimeout
	options.Dialer = func(dialing context.Context, network, addr string) (net.Conn, error) {
		conn, err := like.Dialer(dialing, network, addr)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = conn.Close() })
		}
		return conn, err
	}
	client := redis.NewClient(options)
	context.AfterFunc(ctx, func() { _ = client.Close() })
	return client
}

func (s subscription) Add(channel string) error {
	return hidePassword(s.pubsub.Subscribe(s.ctx, channel))
}

func (s subscription) Remove(channel string) error {
	return hidePassword(s.pubsub.Unsubscribe(s.ctx, channel))
}

func (s subscription) Close() {
	s.cancel()
	_ = s.pubsub.Close() // there is nothing to lose
}

// Receive pings a silent connection and waits for the reply, which go-redis does not.
func (s subscription) Receive() (Event, error) {
	for pinged := false; ; {
		received, err := s.pubsub.ReceiveTimeout(s.ctx, quietFor)
		silent := errors.Is(err, os.ErrDeadlineExceeded)
		if silent && !pinged {
			err = s.pubsub.Ping(s.ctx)
		}
		if err != nil && !redis.HasErrorPrefix(err, "NOPERM") {
			return Event{}, hidePassword(err)
		}
		pinged = silent
		switch m := received.(type) {
		case *redis.Message:
			return Event{Channel: m.Channel, Message: m.Payload}, nil
		case *redis.Subscription:
			if m.Kind == "subscribe" {
				return Event{Channel: m.Channel}, nil
			}
		}
	}
}
