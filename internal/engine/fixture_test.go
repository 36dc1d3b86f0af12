package engine

import (
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/clock"
	"github.com/goredlock/go-redlock/internal/engine/node"
	"github.com/goredlock/go-redlock/internal/memnode"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	ttl      = 3 * time.Second
	validity = ttl - 32*time.Millisecond
	timeout  = 500 * time.Millisecond
)

// fixture is five in-process nodes in virtual time.
type fixture struct {
	*testing.T
	nodes []*memnode.Node
	// suspended is how far the engines' clock has run ahead of their timers.
	suspended atomic.Int64
	renewals  atomic.Int64
}

func bubble(t *testing.T, test func(*fixture)) {
	synctest.Test(t, func(t *testing.T) {
		f := &fixture{T: t}
		for range 5 {
			n := memnode.New()
			t.Cleanup(n.Close)
			f.nodes = append(f.nodes, n)
		}
		test(f)
	})
}

func (f *fixture) clients() (clients []redis.UniversalClient) {
	for _, n := range f.nodes {
		clients = append(clients, n.Client())
	}
	return clients
}

func (f *fixture) engine() *Engine { return f.engineOn(f.clients()) }

func (f *fixture) engineOn(clients []redis.UniversalClient) *Engine {
	log := slog.New(slog.DiscardHandler)
	now := func() time.Time { return time.Now().Add(time.Duration(f.suspended.Load())) }
	set, err := node.NewSet(clients, node.Config{Timeout: timeout, Log: log, Now: now})
	require.NoError(f, err)
	e := New(set, Config{Drift: clock.Drift{Factor: 0.01, Fixed: 2 * time.Millisecond}, Log: log, Now: now})
	e.Renewed = func([]string, error) { f.renewals.Add(1) }
	f.Cleanup(e.Close)
	synctest.Wait()
	return e
}

// spec is for one attempt at the lock "a".
func spec() Spec {
	return Spec{Terms: Terms{Names: []string{"a"}, TTL: ttl, Renew: true}, MaxWaiters: 100}
}

func (f *fixture) hold(s Spec) *Lease {
	lease, err := f.engine().Acquire(f.Context(), s)
	require.NoError(f, err)
	synctest.Wait()
	return lease
}

// copies counts the nodes on which a key has this value.
func (f *fixture) copies(key, value string) (n int) {
	synctest.Wait()
	for _, server := range f.nodes {
		if got, _ := server.Miniredis().Get(key); got == value {
			n++
		}
	}
	return n
}

func (f *fixture) each(do func(*memnode.Node), indexes ...int) {
	for _, i := range indexes {
		do(f.nodes[i])
	}
}
