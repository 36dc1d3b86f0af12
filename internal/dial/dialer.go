package dial

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

// dialer dials whichever address it is given, so one serves all of a node's servers.
//
// Sentinels and Clusters announce further servers, mostly by IP address, while certificates mostly have
// names only. So as in go-redis, a certificate for the URL's first host is good for such an address too.
func (n Node) dialer(config *tls.Config, timeout time.Duration) redis.DialHook {
	dial := redis.NewDialer(&redis.Options{TLSConfig: config, DialTimeout: timeout})
	if config == nil || config.ServerName != "" || isOn(n.query.Get("tls_verify_node_host")) {
		return dial
	}
	asFirst := config.Clone()
	asFirst.ServerName, _, _ = net.SplitHostPort(n.options.Addr)
	dialAsFirst := redis.NewDialer(&redis.Options{TLSConfig: asFirst, DialTimeout: timeout})

	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		wrong, ok := errors.AsType[x509.HostnameError](err)
		_, notIP := netip.ParseAddrPort(addr)
		if ok && notIP == nil && !slices.Contains(n.listed, addr) && wrong.Certificate.VerifyHostname(asFirst.ServerName) == nil {
			return dialAsFirst(ctx, network, addr)
		}
		return conn, err
	}
}

// hideFailure makes every dial seem to succeed: see failedConn.
func hideFailure(dial redis.DialHook) redis.DialHook {
	return func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		if err != nil {
			return failedConn{err}, nil
		}
		return conn, nil
	}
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
