package network

import (
	"errors"
	"io"
	"net"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const patience = 20 * time.Second

// connect returns both ends of a connection through a link, and what sets its condition.
func connect(t *testing.T) (client, server net.Conn, set func(testbed.Condition)) {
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
	return client, server, func(c testbed.Condition) { mesh.Set(0, []int{0}, c) }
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

func TestALinkEndsAConnectionWithATCPReset(t *testing.T) {
	client, server, set := connect(t)
	set(testbed.Condition{ResetChance: 1})
	send(t, server)
	require.ErrorIs(t, receive(client, patience), syscall.ECONNRESET)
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
