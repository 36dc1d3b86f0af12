package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// readTimeout is go-redis's default.
const readTimeout = 5 * time.Second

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
	o.TLSConfig = config.tlsFor(o.TLSConfig)
	o.Protocol, o.DialTimeout, o.PoolSize = cmp.Or(o.Protocol, protocol), cmp.Or(o.DialTimeout, dialTimeout), cmp.Or(o.PoolSize, poolSize)
	o.ReadBufferSize, o.WriteBufferSize = cmp.Or(o.ReadBufferSize, readBuffer), cmp.Or(o.WriteBufferSize, writeBuffer)
	o.MaxRetries, o.DialerRetries, o.DisableIdentity = -1, 1, true
	o.Dialer = g.hosts.dialer(o.TLSConfig, o.DialTimeout)

	// go-redis waits for every Sentinel before it dials the primary, so one that is frozen
	// must be given up well before the node is. The primary keeps the usual time-out.
	o.ReadTimeout = config.NodeTimeout / 2
	client := redis.NewFailoverClient(&o)
	client.AddHook(lookup{o.MasterName})
	return groupClient{
		Client: client.WithTimeout(cmp.Or(max(g.options.ReadTimeout, 0), readTimeout)),
		name:   fmt.Sprintf("sentinel %s at %s", o.MasterName, strings.Join(o.SentinelAddrs, ",")),
	}
}

// groupClient adds a name, as go-redis gives all Sentinel clients one address.
type groupClient struct {
	*redis.Client
	name string
}

// NodeName is equal for two URLs with the same primary's name and the same Sentinels.
func (c groupClient) NodeName() string { return c.name }

// lookup is a hook that says why the Sentinels named no primary. go-redis calls them
// unreachable whatever they answered.
type lookup struct{ primary string }

func (l lookup) DialHook(next redis.DialHook) redis.DialHook {
	return hideFailure(func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := next(ctx, network, addr)
		if err != nil {
			return nil, l.explain(err)
		}
		return conn, nil
	})
}

func (lookup) ProcessHook(next redis.ProcessHook) redis.ProcessHook { return next }

func (lookup) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return next
}

// explain wraps nothing, so that a Sentinel's reply cannot be taken for the primary's.
func (l lookup) explain(err error) error {
	each := []error{err}
	if joined, ok := errors.Unwrap(err).(interface{ Unwrap() []error }); ok {
		each = joined.Unwrap()
	}
	causes := make([]string, len(each))
	for i, err := range each {
		switch {
		case errors.Is(err, redis.Nil):
			causes[i] = "none is monitored under the name " + l.primary
		case redis.IsAuthError(err):
			causes[i] = "the Sentinels' user and password, which go before the @, are wrong or missing"
		case redis.HasErrorPrefix(err, "unknown command"): // the reply repeats the arguments, even AUTH's
			causes[i] = "the address is not a Sentinel's"
		default:
			causes[i] = err.Error()
		}
	}
	slices.Sort(causes)
	return errors.New("no Sentinel named a primary: " + strings.Join(slices.Compact(causes), "; "))
}
