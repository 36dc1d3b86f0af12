package scripts_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/internal/memnode"
	"github.com/goredlock/go-redlock/scripts"
)

const ttl = 10 * time.Second

// server is one in-process node in virtual time.
type server struct {
	*testing.T
	store  *miniredis.Miniredis
	client *redis.Client
}

func bubble(t *testing.T, test func(server)) {
	synctest.Test(t, func(t *testing.T) {
		n := memnode.New()
		defer n.Close()
		test(server{t, n.Miniredis(), n.Client()})
	})
}

func (s server) raw(call scripts.Call) any {
	raw, err := s.client.Do(s.Context(), call.Command(true)...).Result()
	require.NoError(s, err)
	return raw
}

// grants runs a call about one hold.
func (s server) grants(call scripts.Call) bool {
	reply, err := scripts.Parse(s.raw(call))
	require.NoError(s, err)
	return reply.Status == scripts.Granted
}

func (s server) take(h scripts.Hold) { require.True(s, s.grants(scripts.Acquire{Hold: h})) }

func (s server) value(key string) string {
	value, _ := s.store.Get(key)
	return value
}

func exclusive(key, value string) scripts.Hold {
	return scripts.Hold{Claim: scripts.Claim{Key: key, Value: value}, TTL: ttl}
}

func reader(key string, id int) scripts.Hold {
	h := exclusive(key, fmt.Sprintf("rl1:s:%06x:", id))
	h.Group = "shared"
	return h
}

const permits = 24

func permit(key string, slot, id int) scripts.Hold {
	h := exclusive(key, fmt.Sprintf("rl1:%d:%06x:", slot, id))
	h.Group = fmt.Sprint("permits-", permits)
	return h
}
