package defaults

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// A token is the server's time as the client reckons it. A link that turns fast puts that ahead.
func TestTokensRiseAfterASlowLinkTurnedFast(t *testing.T) {
	sideBySide(t, cases{
		"the node restarts": func(t *testing.T) {
			node := rig.Start(t, 1)[0]
			tokensRise(t, node, node.Restart)
		},
		"the mark is evicted": func(t *testing.T) {
			c := startCache(t, "volatile-ttl")
			tokensRise(t, c.Node, func() {
				// No key with an expiry outlasts this limit.
				c.Do("config", "set", "maxmemory", 1)
				rig.Eventually(t, "the eviction of the mark", func() bool { return len(c.Keys()) == 0 })
				c.Do("config", "set", "maxmemory", "64mb")
			})
		},
	})
}

func tokensRise(t *testing.T, node *rig.Node, forget func()) {
	link := rig.NewProxy(t, node.Addr())
	link.Delay(400*time.Millisecond, 0)
	first := mustLock(t, open(t, at(link)), name)
	link.Delay(0, 0)
	earlier := fence(t, first)
	require.NoError(t, first.Unlock(t.Context()))
	require.Contains(t, strings.Join(node.Keys(), " "), name, "the mark")

	forget()

	assert.Greater(t, fence(t, mustLock(t, open(t, at(node)), name)), earlier)
}

func fence(t *testing.T, lock *redlock.Lock) int64 {
	t.Helper()
	token, err := lock.Fence(t.Context())
	require.NoError(t, err)
	return token
}
