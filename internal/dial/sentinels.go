package dial

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/quorum"
)

// whicheverIsNamed stands for the address of a group's primary.
const whicheverIsNamed = "sentinel-group:0"

// groupClient is a client of the primary that a majority of a group's Sentinels names. go-redis's
// own believes the first that answers, and so can stay with an old primary for good.
type groupClient struct {
	*redis.Client
	sentinels []*redis.SentinelClient
	primary   string // its name among the Sentinels
	name      string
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
