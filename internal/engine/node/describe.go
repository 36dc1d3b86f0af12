package node

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/redis/go-redis/v9"
)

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
