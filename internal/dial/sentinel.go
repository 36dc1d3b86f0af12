package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"

	"github.com/redis/go-redis/v9"
)

// group is a primary with its replicas, given by its name and its Sentinels.
type group struct {
	options redis.FailoverOptions
	hosts   hosts
}

func parseGroup(u *url.URL) (Node, error) {
	query, err := strictQuery(u)
	if err != nil {
		return nil, err
	}
	addrs, err := takeHosts(u, query)
	if err != nil {
		return nil, err
	}
	u.RawQuery = query.Encode()
	o, err := readOptions(u, redis.ParseFailoverURL)
	switch {
	case err != nil:
		return nil, err
	case u.Port() == "": // go-redis would try 6379
		return nil, errors.New("needs its Sentinel's port, which is usually 26379")
	case o.MasterName == "":
		return nil, errors.New("has an empty master_name")
	case len(query["master_name"]) > 1:
		return nil, errors.New("has more than one master_name: each group is a node with a URL of its own")
	case strings.ContainsAny(o.MasterName, "?=@&; "): // the name is shown, and may have swallowed a password
		return nil, errors.New("has a master_name with one of ? = @ & ; or a space: put & between options")
	case o.ReplicaOnly:
		return nil, errors.New("has replica_only, and only a primary can keep a lock")
	}
	o.SentinelAddrs = addrs
	// These send an application's reads to replicas, whose answers about a lock may be stale.
	o.RouteByLatency, o.RouteRandomly, o.UseDisconnectedReplicas = false, false, false
	// go-redis gives what is before the @ to the Sentinels only. A server without a password
	// takes any for its default user, so giving it to the primary too breaks no URL.
	if !query.Has("username") && !query.Has("password") && cmp.Or(o.SentinelUsername, "default") == "default" {
		o.Password = o.SentinelPassword
	}
	return group{*o, hosts{listed: addrs, alias: u.Hostname()}}, nil
}

func (g group) NewClient(config Config) redis.UniversalClient {
	o := g.options
	tlsConfig, timeout := config.tlsFor(o.TLSConfig), cmp.Or(o.DialTimeout, dialTimeout)
	dial := g.hosts.dialer(tlsConfig, timeout)
	options := func(addr, username, password string) *redis.Options {
		return &redis.Options{
			Addr: addr, Username: username, Password: password, ClientName: o.ClientName,
			Dialer: dial, TLSConfig: tlsConfig, DialTimeout: timeout, Protocol: cmp.Or(o.Protocol, protocol),
			PoolSize: poolSize, PipelinePoolSize: -1, ConnMaxLifetime: o.ConnMaxLifetime,
			ReadBufferSize: cmp.Or(o.ReadBufferSize, readBuffer), WriteBufferSize: cmp.Or(o.WriteBufferSize, writeBuffer),
			MaxRetries: -1, DialerRetries: 1, DisableIdentity: true, MaintNotificationsConfig: noMaintenanceNotices(),
		}
	}
	c := &groupClient{primary: o.MasterName, name: fmt.Sprintf("sentinel %s at %s", o.MasterName, strings.Join(o.SentinelAddrs, ","))}
	for _, addr := range o.SentinelAddrs {
		sentinel := options(addr, o.SentinelUsername, o.SentinelPassword)
		sentinel.ReadTimeout, sentinel.WriteBufferSize = 2*config.NodeTimeout, readBuffer
		c.sentinels = append(c.sentinels, redis.NewSentinelClient(sentinel))
	}
	primary := options(whicheverIsNamed, o.Username, o.Password)
	primary.DB, primary.ReadTimeout, primary.PoolSize = o.DB, o.ReadTimeout, cmp.Or(o.PoolSize, poolSize)
	primary.Dialer = hideFailure(func(ctx context.Context, network, addr string) (_ net.Conn, err error) {
		if addr == whicheverIsNamed {
			if addr, err = c.Primary(ctx); err != nil {
				return nil, err
			}
		}
		return dial(ctx, network, addr)
	})
	c.Client = redis.NewClient(primary)
	return c
}
