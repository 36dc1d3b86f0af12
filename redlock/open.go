package redlock

import (
	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/transport/dial"
)

// Open returns a client that makes and owns its connections, to up to 32
// independent masters. It succeeds while nodes are down.
//
// A node is host:port, or a redis://, rediss:// (TLS), valkey://, valkeys:// or
// unix:// URL with a user, a password and a database as needed. An entry may list
// several, apart by commas or spaces, so an environment variable can be passed
// as it is. No error or log shows a password.
func Open(urls []string, opts ...Option) (*Client, error) {
	options, err := newClientOptions(opts)
	if err != nil {
		return nil, usageError(err)
	}
	addresses, err := dial.Parse(urls)
	if err != nil {
		return nil, usageError(err)
	}
	nodes := make([]redis.UniversalClient, len(addresses))
	for i, address := range addresses {
		nodes[i] = dial.NewClient(address, options.tls)
	}
	client, err := newClient(nodes, options, true)
	if err != nil {
		for _, n := range nodes {
			_ = n.Close() // never used
		}
	}
	return client, err
}
