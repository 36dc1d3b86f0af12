package memnode

import (
	"context"
	"net"
	"syscall"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// poolSize is more connections than a test uses at once. A caller that has to
// wait for one takes a timer from a global pool in go-redis, and a timer that
// leaves its synctest bubble is a fatal error.
const poolSize = 4096

// Client returns a new go-redis client on in-memory connections, which does not
// retry and is safe in a synctest bubble. [Node.Close] closes it.
func (n *Node) Client() *redis.Client { return n.newClient(n.dialLazily) }

// ClientVia is [Node.Client] with a network in between. It calls relay for each
// new connection, which must start to copy between the two ends, and in the end
// close both.
func (n *Node) ClientVia(relay func(client, server net.Conn)) *redis.Client {
	return n.newClient(func(context.Context, string, string) (net.Conn, error) {
		near, far := newPipe(n.addr)
		server, err := n.Dial()
		if err != nil {
			return refusedConn{near}, nil // see dialLazily
		}
		relay(far, server)
		return near, nil
	})
}

func (n *Node) newClient(dial func(context.Context, string, string) (net.Conn, error)) *redis.Client {
	c := redis.NewClient(&redis.Options{
		Addr:       n.addr,
		Dialer:     dial,
		PoolSize:   poolSize,
		MaxRetries: -1,
		// Left on, this would look the address up in DNS.
		MaintNotificationsConfig: &maintnotifications.Config{Mode: maintnotifications.ModeDisabled},
	})
	n.mu.Lock()
	defer n.mu.Unlock()
	n.clients = append(n.clients, c)
	return c
}

// dialLazily puts a refusal off until the connection's first use. go-redis logs
// a failed dial, and sleeps on it in goroutines that outlive the client, and so
// the bubble.
func (n *Node) dialLazily(context.Context, string, string) (net.Conn, error) {
	near, far := newPipe(n.addr)
	if !n.current().serve(far) {
		return refusedConn{near}, nil
	}
	return near, nil
}

type refusedConn struct{ *pipeEnd }

func (c refusedConn) Write([]byte) (int, error) {
	return 0, c.opError("dial", syscall.ECONNREFUSED)
}
