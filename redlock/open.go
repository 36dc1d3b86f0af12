package redlock

import (
	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/internal/dial"
)

// Open returns a client that makes and owns its connections, to up to 32
// independent nodes. It succeeds while nodes are down.
//
// A node is host:port, or a redis://, rediss:// (TLS), valkey://, valkeys:// or
// unix:// URL with a user, a password and a database as needed. An entry may list
// several, apart by commas, semicolons or spaces, or as a JSON array, so an environment
// variable can be passed as it is. No error or log shows a password.
//
// Each node has its own settings. Open refuses a list such as "rediss://a:1,b:2,c:3/2", in
// which they may be meant for all: write each node as a whole URL.
//
// A Sentinel group or a Cluster is one node, written as for go-redis:
//
//	redis://:SENTINELS_PASSWORD@a:26379?master_name=NAME&addr=b:26379&password=PRIMARYS_PASSWORD
//	redis://user:password@a:6379?addr=b:6379&addr=c:6379
//
// For credentials that rotate, give go-redis clients a provider and use [New].
func Open(urls []string, opts ...Option) (*Client, error) {
	options, err := newClientOptions(opts)
	if err != nil {
		return nil, usageError(err)
	}
	addresses, err := dial.Parse(urls, options.tls != nil)
	if err != nil {
		return nil, usageError(err)
	}
	nodes := make([]redis.UniversalClient, len(addresses))
	for i, address := range addresses {
		nodes[i] = address.NewClient(dial.Config{TLS: options.tls, NodeTimeout: options.nodeTimeout})
	}
	client, err := newClient(nodes, options, true)
	if err != nil {
		for _, n := range nodes {
			_ = n.Close() // never used
		}
		return nil, err
	}
	return client, nil
}
