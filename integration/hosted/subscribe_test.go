package hosted

import (
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

func TestARefusedSubscriptionIsTriedLessAndLessOften(t *testing.T) {
	t.Parallel()
	// One subscribes through a client of its own, and the other through the caller's.
	for way, connect := range map[string]func(*testing.T, string) *redlock.Client{
		"Open": func(t *testing.T, addr string) *redlock.Client { return open(t, "redis://"+addr) },
		"New": func(t *testing.T, addr string) *redlock.Client {
			return rig.New(t, rig.Clients(t, []string{addr}, redis.Options{}), patient)
		},
	} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			front, node := rig.StartService(t, rig.Service{Refuses: map[string]string{"subscribe": "ERR not in this mode"}})
			lock := mustLock(t, open(t, "redis://"+node.Addr()), "job", longTTL)
			c := connect(t, front.Addr())

			start := time.Now()
			served := queue(t, c, "job")
			rig.Eventually(t, "five tries", func() bool { return front.Calls("subscribe") >= 5 })
			assert.GreaterOrEqual(t, time.Since(start), (250+500+1000+2000)*time.Millisecond)

			require.NoError(t, lock.Unlock(t.Context()))
			require.NoError(t, rig.Receive(t, "the waiter's turn, which it finds by polling", served))
		})
	}
}
