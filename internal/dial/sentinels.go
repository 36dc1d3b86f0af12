package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/quorum"
)

// primaryPlaceholder stands for the address of a group's primary.
const primaryPlaceholder = "sentinel-group:0"

// groupClient is a client of the primary that a majority of a group's Sentinels names. go-redis's
// own believes the first that answers, and so can stay with an old primary for good.
type groupClient struct {
	*redis.Client
	sentinels []*redis.SentinelClient
	primary   string // its name among the Sentinels
	name      string
}

func (n Node) newGroupClient(o *redis.Options, nodeTimeout time.Duration) *groupClient {
	c := &groupClient{primary: n.query.Get("master_name")}
	c.name = fmt.Sprintf("sentinel %s at %s", c.primary, strings.Join(n.listed, ","))
	options := func(addr string) *redis.Options {
		return &redis.Options{
			Addr: addr, Username: o.Username, Password: o.Password, ClientName: o.ClientName,
			Dialer: o.Dialer, TLSConfig: o.TLSConfig, DialTimeout: o.DialTimeout, Protocol: o.Protocol,
			PoolSize: poolSize, PipelinePoolSize: -1, ConnMaxLifetime: o.ConnMaxLifetime,
			ReadBufferSize: o.ReadBufferSize, WriteBufferSize: o.WriteBufferSize,
			MaxRetries: -1, DialerRetries: 1, DisableIdentity: true, MaintNotificationsConfig: new(*o.MaintNotificationsConfig),
		}
	}
	for _, addr := range n.listed {
		sentinel := options(addr)
		sentinel.ReadTimeout, sentinel.WriteBufferSize = 2*nodeTimeout, readBuffer
		c.sentinels = append(c.sentinels, redis.NewSentinelClient(sentinel))
	}
	primary := options(primaryPlaceholder)
	primary.DB, primary.ReadTimeout, primary.PoolSize = o.DB, o.ReadTimeout, o.PoolSize
	primary.Username, primary.Password = n.query.Get("username"), n.query.Get("password")
	// go-redis gives what is before the @ to the Sentinels only. A server without a password
	// takes any for its default user, so giving it to the primary too breaks no URL.
	if !n.query.Has("username") && !n.query.Has("password") && cmp.Or(o.Username, "default") == "default" {
		primary.Password = o.Password
	}
	primary.Dialer = hideFailure(func(ctx context.Context, network, addr string) (_ net.Conn, err error) {
		if addr == primaryPlaceholder {
			addr, err = c.Primary(ctx)
		}
		if err != nil {
			return nil, err
		}
		return o.Dialer(ctx, network, addr)
	})
	c.Client = redis.NewClient(primary)
	return c
}

// NodeName is equal for two URLs with the same primary's name and the same Sentinels.
func (c *groupClient) NodeName() string { return c.name }

// Primary returns as soon as a majority of the listed Sentinels has named one address.
func (c *groupClient) Primary(ctx context.Context) (string, error) {
	answers := make(chan *redis.StringSliceCmd, len(c.sentinels))
	for _, sentinel := range c.sentinels {
		go func() { answers <- sentinel.GetMasterAddrByName(ctx, c.primary) }()
	}
	var causes []string
	named, most := make(map[string]int), 0
	for open := len(c.sentinels); quorum.Enough(most+open, len(c.sentinels)); open-- {
		switch words, err := (<-answers).Result(); {
		case err != nil || len(words) != 2:
			causes = append(causes, c.explain(err))
		default:
			addr := net.JoinHostPort(words[0], words[1])
			named[addr]++
			if most = max(most, named[addr]); quorum.Enough(most, len(c.sentinels)) {
				return addr, nil
			}
			causes = append(causes, "one names "+addr)
		}
	}
	slices.Sort(causes)
	// It wraps nothing, so that a Sentinel's reply cannot be taken for the primary's.
	if len(c.sentinels) == 1 {
		return "", errors.New(causes[0])
	}
	return "", fmt.Errorf("%d of the %d listed Sentinels must agree: %s",
		quorum.Majority(len(c.sentinels)), len(c.sentinels), strings.Join(slices.Compact(causes), "; "))
}

func (c *groupClient) explain(err error) string {
	switch {
	case errors.Is(err, redis.Nil):
		return "none is monitored under the name " + c.primary
	case redis.IsAuthError(err):
		return "the Sentinels' user and password, which go before the @, are wrong or missing"
	case err == nil, redis.HasErrorPrefix(err, "unknown command"): // the reply repeats the arguments, even AUTH's
		return "the address is not a Sentinel's"
	default:
		return err.Error()
	}
}

// Close closes the connections to the Sentinels too.
func (c *groupClient) Close() error {
	err := c.Client.Close()
	for _, sentinel := range c.sentinels {
		err = errors.Join(err, sentinel.Close())
	}
	return err
}
