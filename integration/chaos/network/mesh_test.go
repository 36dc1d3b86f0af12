package network

import (
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience, moment = 20 * time.Second, 50 * time.Millisecond

// connect returns both ends of a connection through a link, and what sets its condition.
func connect(t *testing.T) (client, server net.Conn, set func(Condition)) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	mesh, err := NewMesh(1, []string{listener.Addr().String()})
	require.NoError(t, err)
	client, err = net.Dial("tcp", mesh.Addrs(0)[0])
	require.NoError(t, err)
	server, err = listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() {
		mesh.Close()
		for _, c := range []io.Closer{client, server, listener} {
			require.NoError(t, c.Close())
		}
	})
	send(t, server)
	require.NoError(t, receive(client, patience))
	return client, server, func(c Condition) { mesh.Set(0, []int{0}, c) }
}

func send(t *testing.T, c net.Conn) {
	_, err := c.Write([]byte{1})
	require.NoError(t, err)
}

func receive(c net.Conn, within time.Duration) error {
	if err := c.SetReadDeadline(time.Now().Add(within)); err != nil {
		return err
	}
	_, err := c.Read(make([]byte, 1))
	return err
}

func TestACutDeliversOnHealing(t *testing.T) {
	client, server, set := connect(t)
	set(Condition{Cut: true})
	send(t, client)
	require.ErrorIs(t, receive(server, moment), os.ErrDeadlineExceeded)
	set(Condition{})
	require.NoError(t, receive(server, patience))
}

func TestOnlyRepliesAreLost(t *testing.T) {
	client, server, set := connect(t)
	set(Condition{LoseReplies: true})
	send(t, client)
	require.NoError(t, receive(server, patience))
	send(t, server)
	require.ErrorIs(t, receive(client, moment), os.ErrDeadlineExceeded)
}

func TestLatency(t *testing.T) {
	client, server, set := connect(t)
	set(Condition{Latency: moment})
	sent := time.Now()
	send(t, client)
	require.NoError(t, receive(server, patience))
	require.GreaterOrEqual(t, time.Since(sent), moment)
}

func TestReset(t *testing.T) {
	client, server, set := connect(t)
	set(Condition{ResetChance: 1})
	send(t, server)
	require.ErrorIs(t, receive(client, patience), syscall.ECONNRESET)
}

func TestOnlyRequestsAreLost(t *testing.T) {
	client, server, set := connect(t)
	set(Condition{LoseRequests: true})
	send(t, client)
	require.ErrorIs(t, receive(server, moment), os.ErrDeadlineExceeded)
	send(t, server)
	require.NoError(t, receive(client, patience))
}

func TestAnAddressMovesForNewConnectionsOnly(t *testing.T) {
	var listeners [2]net.Listener
	for i := range listeners {
		var err error
		listeners[i], err = net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, listeners[i].Close()) })
	}
	mesh, err := NewMesh(1, []string{listeners[0].Addr().String(), listeners[1].Addr().String()})
	require.NoError(t, err)
	t.Cleanup(mesh.Close)
	var clients, servers [2]net.Conn
	for i, listener := range listeners {
		mesh.Point(0, i)
		clients[i], err = net.Dial("tcp", mesh.Address(0))
		require.NoError(t, err)
		require.NoError(t, listener.(*net.TCPListener).SetDeadline(time.Now().Add(patience)))
		servers[i], err = listener.Accept()
		require.NoError(t, err)
		t.Cleanup(func() { require.NoError(t, errors.Join(clients[i].Close(), servers[i].Close())) })
	}
	for i := range clients {
		send(t, clients[i])
		require.NoError(t, receive(servers[i], patience))
	}
}
