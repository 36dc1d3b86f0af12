// Package dial makes go-redis clients from lists of nodes.
package dial

import (
	"cmp"
	"crypto/tls"
	"net/url"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Defaults, which a URL's options override.
const (
	protocol    = 2
	dialTimeout = 2 * time.Second
	// poolSize is over twice the connections that a node keeps.
	poolSize = 32
	// go-redis's 32 KB each way would be most of a client's heap. Replies are a few bytes each.
	readBuffer  = 2 << 10
	writeBuffer = 16 << 10
)

// Node is one entry of a list: a server, a Sentinel group or a Cluster.
type Node struct {
	options *redis.Options // for the URL's first host
	listed  []string       // every host:port of the URL, sorted
	query   url.Values     // the URL's options, but for those of TLS and the database

	host        string // as it was written
	bare        bool   // written without a scheme, so that it looks like a part of its neighbour's URL
	hasDatabase bool   // even if that is 0
}

// Config has the settings that all nodes share.
type Config struct {
	// TLS, if not nil, turns TLS on for every TCP node.
	TLS *tls.Config
	// NodeTimeout is the silence after which a node counts as down.
	NodeTimeout time.Duration
}

// NewClient returns a client that is tuned for locks: the shortest handshake, and no retries of its own.
func (n Node) NewClient(config Config) redis.UniversalClient {
	o := *n.options
	o.Protocol, o.DialTimeout, o.PoolSize = cmp.Or(o.Protocol, protocol), cmp.Or(o.DialTimeout, dialTimeout), cmp.Or(o.PoolSize, poolSize)
	o.ReadBufferSize, o.WriteBufferSize = cmp.Or(o.ReadBufferSize, readBuffer), cmp.Or(o.WriteBufferSize, writeBuffer)
	o.MaxRetries, o.DialerRetries, o.DisableIdentity = -1, 1, true
	o.MaintNotificationsConfig = &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
	if config.TLS != nil && o.Network != "unix" {
		o.TLSConfig = config.TLS.Clone()
	}
	o.Dialer = hideFailure(n.dialer(o.TLSConfig, o.DialTimeout))

	switch {
	case n.query.Has("master_name"):
		return n.newGroupClient(&o, config.NodeTimeout)
	case n.query.Has("addr"):
		return redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: n.listed, Username: o.Username, Password: o.Password, AuthEmptyPassword: o.AuthEmptyPassword, ClientName: o.ClientName,
			Dialer: o.Dialer, TLSConfig: o.TLSConfig, DialTimeout: o.DialTimeout, ReadTimeout: o.ReadTimeout, Protocol: o.Protocol,
			PoolSize: o.PoolSize, ConnMaxLifetime: o.ConnMaxLifetime, ReadBufferSize: o.ReadBufferSize, WriteBufferSize: o.WriteBufferSize,
			MaxRetries: -1, DialerRetries: 1, DisableIdentity: true, MaintNotificationsConfig: o.MaintNotificationsConfig,
		})
	default: // it may yet turn out to be a Cluster's, and then copies of its options reach the other shards
		return redis.NewClient(&o)
	}
}
