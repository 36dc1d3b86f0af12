package testbed

import (
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const soon, moment = 20 * time.Second, 50 * time.Millisecond

// link is a proxy, and both ends of a connection through it.
type link struct {
	*Proxy
	client, server net.Conn
}

func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	require.NoError(t, listener.SetDeadline(time.Now().Add(soon)))
	return listener
}

func dial(t *testing.T, p *Proxy) net.Conn {
	client, err := net.Dial("tcp", p.Addr())
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}

func connect(t *testing.T, p *Proxy, listener net.Listener) link {
	client := dial(t, p)
	server, err := listener.Accept()
	require.NoError(t, err)
	t.Cleanup(func() { _ = server.Close() })
	send(t, server, "hello")
	expect(t, client, "hello")
	return link{p, client, server}
}

func newLink(t *testing.T, options ProxyOptions) link {
	t.Parallel()
	listener := listen(t)
	p, err := NewProxy(listener.Addr().String(), options)
	require.NoError(t, err)
	t.Cleanup(p.Close)
	return connect(t, p, listener)
}

func send(t *testing.T, c net.Conn, text string) {
	t.Helper()
	_, err := io.WriteString(c, text)
	require.NoError(t, err)
}

func expect(t *testing.T, c net.Conn, text string) {
	t.Helper()
	require.NoError(t, c.SetReadDeadline(time.Now().Add(soon)))
	got := make([]byte, len(text))
	_, err := io.ReadFull(c, got)
	require.NoError(t, err)
	require.Equal(t, text, string(got))
}

func expectError(t *testing.T, c net.Conn, within time.Duration, want error) {
	t.Helper()
	require.NoError(t, c.SetReadDeadline(time.Now().Add(within)))
	_, err := c.Read(make([]byte, 1))
	require.ErrorIs(t, err, want)
}

func expectSilence(t *testing.T, c net.Conn) {
	t.Helper()
	expectError(t, c, moment, os.ErrDeadlineExceeded)
}

// reporting returns options whose tap on the requests applies edit, and then reports each of them.
func reporting(edit func(*Chunk)) (ProxyOptions, <-chan struct{}) {
	seen := make(chan struct{}, 8)
	tap := func(data []byte) Chunk {
		c := Chunk{Data: data}
		edit(&c)
		seen <- struct{}{}
		return c
	}
	return ProxyOptions{Taps: func(net.Conn) (requests, replies Tap) { return tap, nil }}, seen
}

func TestACutDeliversOnHealingEvenIfTheClientHasHungUp(t *testing.T) {
	l := newLink(t, ProxyOptions{})
	l.Set(Condition{Cut: true})
	send(t, l.client, "late")
	require.NoError(t, l.client.Close())
	expectSilence(t, l.server)
	l.Set(Condition{})
	expect(t, l.server, "late")
	expectError(t, l.server, soon, io.EOF)
}

func TestOnlyRepliesAreLost(t *testing.T) {
	l := newLink(t, ProxyOptions{})
	l.Set(Condition{LoseReplies: true})
	send(t, l.client, "request")
	expect(t, l.server, "request")
	send(t, l.server, "reply")
	expectSilence(t, l.client)
}

func TestOnlyRequestsAreLost(t *testing.T) {
	l := newLink(t, ProxyOptions{})
	l.Set(Condition{LoseRequests: true})
	send(t, l.client, "request")
	expectSilence(t, l.server)
	send(t, l.server, "reply")
	expect(t, l.client, "reply")
}

func TestRequestsAreLate(t *testing.T) {
	l := newLink(t, ProxyOptions{})
	l.Set(Condition{RequestLatency: moment})
	sent := time.Now()
	send(t, l.client, "request")
	expect(t, l.server, "request")
	require.GreaterOrEqual(t, time.Since(sent), moment)
}

func TestRepliesAreLateInOrderAndOverlap(t *testing.T) {
	const latency, replies = 200 * time.Millisecond, "abcdefghijklmnopqrstuvwxyz0123456789"
	l := newLink(t, ProxyOptions{})
	l.Set(Condition{ReplyLatency: latency})
	var sent [len(replies)]time.Time
	for i, reply := range replies {
		sent[i] = time.Now()
		send(t, l.server, string(reply))
		time.Sleep(time.Millisecond) // so that each is a chunk of its own
	}
	for i, reply := range replies {
		expect(t, l.client, string(reply))
		assert.GreaterOrEqual(t, time.Since(sent[i]), latency)
	}
	assert.Less(t, time.Since(sent[0]), time.Duration(len(replies))*latency/3, "latencies must not add up")
}

func TestNothingOvertakesAHeldRequest(t *testing.T) {
	released := make(chan struct{})
	options, seen := reporting(func(c *Chunk) {
		if string(c.Data) == "first" {
			c.Hold = released
		}
	})
	l := newLink(t, options)
	for _, request := range []string{"first", "second"} {
		send(t, l.client, request)
		<-seen
	}
	expectSilence(t, l.server)
	close(released)
	expect(t, l.server, "firstsecond")
}

func TestAResetDiscardsWhatIsOnItsWay(t *testing.T) {
	options, seen := reporting(func(*Chunk) {})
	l := newLink(t, options)
	l.Set(Condition{RequestLatency: time.Hour})
	send(t, l.client, "request")
	<-seen
	l.Reset()
	expectError(t, l.server, soon, io.EOF)
	expectError(t, l.client, soon, io.EOF)
}

func TestAnAbortingProxyEndsAConnectionWithATCPReset(t *testing.T) {
	l := newLink(t, ProxyOptions{Abort: true})
	l.Set(Condition{ResetChance: 1})
	send(t, l.server, "reply")
	expectError(t, l.client, soon, syscall.ECONNRESET)
}

func TestARefusalClosesNewConnectionsOnly(t *testing.T) {
	l := newLink(t, ProxyOptions{})
	l.Set(Condition{Refuse: true})
	expectError(t, dial(t, l.Proxy), soon, io.EOF)
	send(t, l.client, "request")
	expect(t, l.server, "request")
}

func TestAMoveLeadsNewConnectionsOnly(t *testing.T) {
	before, elsewhere := newLink(t, ProxyOptions{}), listen(t)
	before.MoveTo(elsewhere.Addr().String())
	for _, l := range []link{connect(t, before.Proxy, elsewhere), before} {
		send(t, l.client, "request")
		expect(t, l.server, "request")
	}
}

func TestCloseEndsOpenConnections(t *testing.T) {
	l := newLink(t, ProxyOptions{})
	l.Close()
	expectError(t, l.client, soon, io.EOF)
	expectError(t, l.server, soon, io.EOF)
}
