package transport

import (
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGoRedisDoesNotRetryOurCommands(t *testing.T) {
	t.Parallel()
	node := miniredis.RunT(t)
	client := redis.NewClient(&redis.Options{Addr: node.Addr()})
	t.Cleanup(func() { assert.NoError(t, client.Close()) })
	sends := func(cmd redis.Cmder) string {
		node.Del("sends")
		require.ErrorContains(t, client.Process(t.Context(), cmd), "LOADING")
		count, err := node.Get("sends")
		require.NoError(t, err)
		return count
	}
	const script = "redis.call('INCR', KEYS[1]) return {err = 'LOADING a reply that go-redis retries'}"

	require.NotEqual(t, "1", sends(redis.NewCmd(t.Context(), "eval", script, 1, "sends")), "left to itself, this client does retry")
	assert.Equal(t, "1", sends(once{redis.NewCmd(t.Context(), "eval", script, 1, "sends")}))
}
