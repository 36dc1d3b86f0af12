package transport

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2/server"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
)

const ioTimeout = 3 * time.Second

// withServer runs a test in virtual time, on an endpoint that owns its client.
func withServer(t *testing.T, password string, test func(*testing.T, *memnode.Node, Endpoint)) {
	synctest.Test(t, func(t *testing.T) {
		node := memnode.New()
		defer node.Close()
		like := node.Client().Options()
		options := memberOptions(like.Addr, like)
		options.Password, options.Protocol = password, 2
		endpoints, err := Wrap([]redis.UniversalClient{redis.NewClient(options)}, Config{IOTimeout: ioTimeout, Owned: true})
		require.NoError(t, err)
		defer func() { assert.NoError(t, endpoints[0].Close()) }()
		test(t, node, endpoints[0])
	})
}

func subscribed(t *testing.T, e Endpoint) Subscription {
	s := e.Subscribe(t.Context(), 0)
	require.NoError(t, s.Add("news"))
	event, err := s.Receive()
	require.NoError(t, err)
	require.Equal(t, Event{Channel: "news"}, event)
	return s
}

func TestAQuietSubscriptionLasts(t *testing.T) {
	withServer(t, "", func(t *testing.T, node *memnode.Node, e Endpoint) {
		s := subscribed(t, e)
		defer s.Close()
		time.AfterFunc(10*quietFor+time.Second, func() { node.Miniredis().Publish("news", "hello") })
		event, err := s.Receive()
		require.NoError(t, err)
		assert.Equal(t, Event{"news", "hello"}, event)
	})
}

func TestALostSubscriptionIsReported(t *testing.T) {
	for name, lose := range map[string]func(*memnode.Node){"silence": (*memnode.Node).Freeze, "a restart": (*memnode.Node).Restart} {
		withServer(t, "", func(t *testing.T, node *memnode.Node, e Endpoint) {
			s, start := subscribed(t, e), time.Now()
			defer s.Close()
			lose(node)
			_, err := s.Receive()
			assert.Error(t, err, name)
			assert.LessOrEqual(t, time.Since(start), 2*quietFor, name)
		})
	}
}

func TestASubscriptionsHandshakeEndsWithItsContext(t *testing.T) {
	withServer(t, "", func(t *testing.T, node *memnode.Node, e Endpoint) {
		node.Freeze()
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		s, start := e.Subscribe(ctx, 0), time.Now()
		defer s.Close()
		assert.Error(t, s.Add("news"))
		assert.Equal(t, time.Second, time.Since(start))
	})
}

func TestASubscriptionsErrorShowsNoPassword(t *testing.T) {
	withServer(t, "hunter2", func(t *testing.T, node *memnode.Node, e Endpoint) {
		node.Miniredis().Server().SetPreHook(func(peer *server.Peer, command string, args ...string) bool {
			peer.WriteError("ERR unknown command '" + command + "', with args beginning with: " + strings.Join(args, " "))
			return true
		})
		s := e.Subscribe(t.Context(), 0)
		defer s.Close()
		assert.Equal(t, errNoAuth, s.Add("news"))
	})
}
