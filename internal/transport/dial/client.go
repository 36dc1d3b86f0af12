package dial

import (
	"context"
	"crypto/tls"
	"net"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

const (
	dialTimeout = 2 * time.Second
	// poolSize is over twice the connections that a node keeps.
	poolSize = 32
)

// NewClient returns a client that is tuned for locks: the shortest handshake, and
// no retries of its own. config, if not nil, turns TLS on for a TCP node.
func NewClient(o *redis.Options, config *tls.Config) *redis.Client {
	if config != nil && o.Network != "unix" {
		o.TLSConfig = config.Clone() // the dialer fills in the server's name
	}
	if o.Protocol == 0 {
		o.Protocol = 2
	}
	if o.DialTimeout == 0 {
		o.DialTimeout = dialTimeout
	}
	if o.PoolSize == 0 {
		o.PoolSize = poolSize
	}
	o.MaxRetries, o.DialerRetries, o.DisableIdentity = -1, 1, true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}

	dialer := redis.NewDialer(o)
	o.Dialer = func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dialer(ctx, network, addr)
		if err != nil {
			return failedConn{err}, nil
		}
		return conn, nil
	}
	return redis.NewClient(o)
}

// failedConn reports a failed dial at its first use. If the pool saw the failure,
// it would print to stderr, and in time hold back dials for a second at a stretch.
type failedConn struct{ err error }

func (c failedConn) Read([]byte) (int, error)       { return 0, c.err }
func (c failedConn) Write([]byte) (int, error)      { return 0, c.err }
func (failedConn) Close() error                     { return nil }
func (failedConn) LocalAddr() net.Addr              { return &net.TCPAddr{} }
func (failedConn) RemoteAddr() net.Addr             { return &net.TCPAddr{} }
func (failedConn) SetDeadline(time.Time) error      { return nil }
func (failedConn) SetReadDeadline(time.Time) error  { return nil }
func (failedConn) SetWriteDeadline(time.Time) error { return nil }
