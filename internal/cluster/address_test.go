package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAnAddressIsCompletedFromTheServerThatGaveIt(t *testing.T) {
	for _, c := range []struct{ addr, origin, want string }{
		{"other:1", "origin:2", "other:1"},
		{":1", "origin:2", "origin:1"},
		{":1", "[2001:db8::1]:2", "[2001:db8::1]:1"},
		{"other:0", "origin:2", "other:2"},
		{"127.0.0.1:1", "origin:2", "origin:1"},
		{"localhost:1", "origin:2", "origin:1"},
		{"[::1]:1", "origin:2", "origin:1"},
		{"127.0.0.2:1", "localhost:2", "127.0.0.2:1"},
		{":1", "redis.sock", ":1"},
		{"fd00::2:7000", "origin:2", "[fd00::2]:7000"},
		{"[fd00::2]:7000", "origin:2", "[fd00::2]:7000"},
		{"::ffff:10.0.0.1:7000", "origin:2", "[::ffff:10.0.0.1]:7000"},
		{"", "origin:2", ""},
		{"no port", "origin:2", "no port"},
	} {
		assert.Equal(t, c.want, Reachable(c.addr, c.origin), "%+v", c)
	}
}
