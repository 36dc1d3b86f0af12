package redlockprom_test

import (
	"context"
	"net"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	redlockprom "github.com/goredlock/go-redlock/contrib/prometheus"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestAScrapeSeesNodesThatTheClientNeverTalkedTo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t, 5)
		s.collectHealth()
		assert.Equal(t, values{"": 5}, s.values("redlock_nodes"))
		for i, spare := range []float64{1, 0, -1} {
			s.nodes.Stop(i)
			assert.Equal(t, values{"": spare}, s.values("redlock_nodes_spare"))
		}
		assert.Equal(t, []float64{0, 0, 0, 1, 1}, sorted(s.values("redlock_node_voting")))
	})
}

func TestANodeThatAnswersButIsTooYoungIsNotSpare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t, 3)
		s.collectHealth()
		time.Sleep(time.Hour)
		s.nodes.Restart(0)
		assert.Equal(t, []float64{0, 1, 1}, sorted(s.values("redlock_node_voting")))
		assert.Equal(t, values{"": 0}, s.values("redlock_nodes_spare"))
		time.Sleep(time.Minute)
		assert.Equal(t, values{"": 1}, s.values("redlock_nodes_spare"))
	})
}

func TestScrapesAtOnceDoNotDisturbEachOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newService(t, 3)
		s.collectHealth()
		var scrapers sync.WaitGroup
		for range 10 {
			scrapers.Go(func() {
				families, err := s.registry.Gather()
				assert.NoError(t, err)
				for _, family := range families {
					if family.GetName() == "redlock_nodes_spare" {
						assert.EqualValues(t, 1, valueOf(family.GetMetric()[0]))
					}
				}
			})
		}
		scrapers.Wait()
		assert.Equal(t, values{"": 0}, s.values("redlock_held"), "a trial lock is no hold")
	})
}

// Every FailoverClient has the same address, and so the same name.
func TestFrozenNodesOfOneNameDoNotCostTheScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var conns []redis.UniversalClient
		for range 2 {
			conn := redis.NewClient(&redis.Options{Addr: "FailoverClient", Dialer: func(context.Context, string, string) (net.Conn, error) {
				ours, unread := net.Pipe()
				t.Cleanup(func() { _ = unread.Close() })
				return ours, nil
			}})
			t.Cleanup(func() { _ = conn.Close() })
			conns = append(conns, conn)
		}
		client, err := redlock.New(conns, redlock.WithNodeTimeout(6*time.Second), redlock.WithDefaults(redlock.WithTTL(time.Minute)))
		require.NoError(t, err)
		s := service{t: t, client: client, registry: prometheus.NewPedanticRegistry()}
		s.collectHealth()

		start := time.Now()
		assert.Equal(t, values{"sentinel master": 0}, s.values("redlock_node_voting"))
		assert.Equal(t, 5*time.Second, time.Since(start))
		require.NoError(t, client.Close())
		time.Sleep(time.Hour) // the reads that were given up run out
	})
}

func TestTwoSetsShareARegistryUnderALabel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := service{t: t, registry: prometheus.NewPedanticRegistry()}
		for set, nodes := range map[string]int{"east": 3, "west": 5} {
			registerer := prometheus.WrapRegistererWith(prometheus.Labels{"set": set}, s.registry)
			hooks, err := redlockprom.Hooks(registerer)
			require.NoError(t, err)
			s.client = redlocktest.New(t, nodes).Client(t, redlock.WithHooks(hooks))
			registerer.MustRegister(redlockprom.NewHealthCollector(s.client))
			s.lock("report")
		}
		assert.Equal(t, values{"east": 1, "west": 2}, s.values("redlock_nodes_spare"))
		assert.Equal(t, values{"east": 1, "west": 1}, s.values("redlock_held"))
	})
}
