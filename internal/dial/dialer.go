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

// tlsFor returns a node's TLS configuration, or nil. Unless the user has set a server
// name, it has none, so that each dial takes the name from its own address.
func (c Config) tlsFor(fromURL *tls.Config) *tls.Config {
	if c.TLS != nil || fromURL == nil {
		return c.TLS.Clone()
	}
	config := fromURL.Clone()
	config.ServerName = ""
	return config
}

// hosts is what a URL says about the servers behind it. Sentinels and Clusters announce
// more of them, mostly by IP address, while certificates mostly have names only.
type hosts struct {
	listed []string // host:port
	// alias is the URL's first host. As in go-redis, a certificate for it is good for an
	// announced IP address too. If it is empty, each server needs its own.
	alias string
}

// dialer dials whichever address it is given, so one serves all of a node's servers.
func (h hosts) dialer(config *tls.Config, timeout time.Duration) redis.DialHook {
	dial := redis.NewDialer(&redis.Options{TLSConfig: config, DialTimeout: timeout})
	if config == nil || config.ServerName != "" || h.alias == "" {
		return hideFailure(dial)
	}
	aliased := config.Clone()
	aliased.ServerName = h.alias
	dialAlias := redis.NewDialer(&redis.Options{TLSConfig: aliased, DialTimeout: timeout})

	return hideFailure(func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dial(ctx, network, addr)
		wrong, ok := errors.AsType[x509.HostnameError](err)
		if ok && h.isAnnouncedIP(addr) && wrong.Certificate.VerifyHostname(h.alias) == nil {
			return dialAlias(ctx, network, addr)
		}
		return conn, err
	})
}

func (h hosts) isAnnouncedIP(addr string) bool {
	_, err := netip.ParseAddrPort(addr)
	return err == nil && !slices.Contains(h.listed, addr)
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
