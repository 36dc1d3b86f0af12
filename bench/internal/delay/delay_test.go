package delay

import (
	"io"
	"net"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// dialEcho connects to an echo server through a proxy.
func dialEcho(t *testing.T, roundTrip time.Duration) (net.Conn, *Proxy) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		if conn, err := listener.Accept(); err == nil {
			_, _ = io.Copy(conn, conn)
			_ = conn.Close()
		}
	}()
	proxy, err := Start(listener.Addr().String(), roundTrip)
	require.NoError(t, err)
	t.Cleanup(proxy.Close)
	conn, err := net.Dial("tcp", proxy.Addr())
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	return conn, proxy
}

func TestRepliesAreLateInOrderAndOverlap(t *testing.T) {
	const (
		roundTrip = 200 * time.Millisecond
		messages  = 40
	)
	conn, _ := dialEcho(t, roundTrip)
	var sent [messages]time.Time
	for i := range sent {
		sent[i] = time.Now()
		_, err := conn.Write([]byte{byte(i)})
		require.NoError(t, err)
		time.Sleep(time.Millisecond)
	}
	for i := range sent {
		var got [1]byte
		_, err := io.ReadFull(conn, got[:])
		require.NoError(t, err)
		assert.EqualValues(t, i, got[0])
		assert.GreaterOrEqual(t, time.Since(sent[i]), roundTrip)
	}
	assert.Less(t, time.Since(sent[0]), messages*roundTrip/3, "delays must not add up")
}

func TestCloseEndsOpenConnections(t *testing.T) {
	conn, proxy := dialEcho(t, time.Millisecond)
	buf := []byte{1}
	_, err := conn.Write(buf)
	require.NoError(t, err)
	_, err = conn.Read(buf)
	require.NoError(t, err)

	proxy.Close()

	_, err = conn.Read(buf)
	assert.ErrorIs(t, err, io.EOF)
}
