package dial

import (
	"cmp"
	"net/url"

	"github.com/redis/go-redis/v9"
)

// server is a node with one address. That may turn out to be a Cluster's, and then
// copies of its options reach the other shards.
type server struct {
	options redis.Options
	hosts   hosts
}

func parseServer(u *url.URL) (Node, error) {
	o, err := readOptions(u, redis.ParseURL)
	if err != nil {
		return nil, err
	}
	return server{*o, hosts{listed: []string{o.Addr}, alias: u.Hostname()}}, nil
}

func (s server) NewClient(config Config) redis.UniversalClient {
	o := s.options
	if o.Network != "unix" {
		o.TLSConfig = config.tlsFor(o.TLSConfig)
	}
	o.Protocol, o.DialTimeout, o.PoolSize = cmp.Or(o.Protocol, protocol), cmp.Or(o.DialTimeout, dialTimeout), cmp.Or(o.PoolSize, poolSize)
	o.ReadBufferSize, o.WriteBufferSize = cmp.Or(o.ReadBufferSize, readBuffer), cmp.Or(o.WriteBufferSize, writeBuffer)
	o.MaxRetries, o.DialerRetries, o.DisableIdentity = -1, 1, true
	o.MaintNotificationsConfig = noMaintenanceNotices()
	o.Dialer = s.hosts.dialer(o.TLSConfig, o.DialTimeout)
	return redis.NewClient(&o)
}
