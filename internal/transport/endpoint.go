package transport

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// endpoint is an Endpoint over a go-redis client.
type endpoint struct {
	name      string
	client    redis.UniversalClient
	ioTimeout time.Duration
}

// Wrap checks that clients can be independent nodes, and returns an endpoint for each.
// A connection that stays silent for ioTimeout is given up.
func Wrap(clients []redis.UniversalClient, ioTimeout time.Duration) ([]Endpoint, error) {
	endpoints, listed := make([]Endpoint, len(clients)), make(map[string]int)
	for i, client := range clients {
		name, identity, err := describe(client)
		if err != nil {
			return nil, fmt.Errorf("node %d %w", i+1, err)
		}
		if first, twice := listed[identity]; twice {
			return nil, fmt.Errorf("nodes %d and %d are the same server (%s), which has only one vote", first+1, i+1, name)
		}
		listed[identity] = i
		endpoints[i] = &endpoint{name: name, client: client, ioTimeout: ioTimeout}
	}
	return endpoints, nil
}

func (e *endpoint) Name() string { return e.name }

func (e *endpoint) Close() error { return e.client.Close() }

func (e *endpoint) Connect() Conn {
	if client, ok := e.client.(singleServer); ok {
		return &conn{wire: newDirect(client, e.ioTimeout)}
	}
	return &conn{wire: &routed{client: e.client, ioTimeout: e.ioTimeout}, routed: true}
}

// singleServer is a client of one server at a time, which can lend a single connection.
type singleServer interface {
	WithTimeout(time.Duration) *redis.Client
}

// describe returns a client's name for people, and a string that is equal for
// two clients that plainly are the same server.
func describe(client redis.UniversalClient) (name, identity string, err error) {
	if v := reflect.ValueOf(client); !v.IsValid() || (v.Kind() == reflect.Pointer && v.IsNil()) {
		return "", "", errors.New("is nil")
	}
	// By method, not by type, so that a caller's wrappers are recognised too.
	switch c := client.(type) {
	case interface{ Options() *redis.RingOptions }:
		return "", "", errors.New("is a Ring, which can move a key to an empty server: list its servers one by one")
	case interface{ Options() *redis.ClusterOptions }:
		name = "cluster " + strings.Join(c.Options().Addrs, ",")
		return name, name, nil
	case interface{ Options() *redis.Options }:
		// Every Sentinel client has this address.
		if addr := c.Options().Addr; addr != "FailoverClient" {
			return addr, addr, nil
		}
		name = "sentinel master"
	default:
		name = fmt.Sprintf("%T", client)
	}
	return name, fmt.Sprintf("%p", client), nil
}
