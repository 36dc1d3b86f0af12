package dial

import (
	"crypto/tls"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/maintnotifications"
)

// Node is one entry of a list: a server, a Sentinel group or a Cluster.
type Node interface {
	// NewClient returns a client that is tuned for locks: the shortest handshake, and
	// no retries of its own.
	NewClient(Config) redis.UniversalClient
}

// Config has the settings that all nodes share.
type Config struct {
	// TLS, if not nil, turns TLS on for every TCP node.
	TLS *tls.Config
	// NodeTimeout is the silence after which a node counts as down.
	NodeTimeout time.Duration
}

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

func noMaintenanceNotices() *maintnotifications.Config {
	return &maintnotifications.Config{Mode: maintnotifications.ModeDisabled}
}
