package redlockprom_test

import (
	"strings"
	"testing"
	"testing/synctest"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	redlockprom "github.com/goredlock/go-redlock/contrib/prometheus"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// service is a client with its registry, inside a synctest bubble.
type service struct {
	t        *testing.T
	nodes    *redlocktest.Nodes
	client   *redlock.Client
	hooks    redlock.Hooks
	registry *prometheus.Registry
}

func newService(t *testing.T, nodes int, opts ...redlockprom.Option) *service {
	registry := prometheus.NewPedanticRegistry()
	hooks, err := redlockprom.Hooks(registry, opts...)
	require.NoError(t, err)
	s := &service{t: t, nodes: redlocktest.New(t, nodes), hooks: hooks, registry: registry}
	s.client = s.nodes.Client(t, redlock.WithHooks(hooks))
	return s
}

// byName is the group function of a careless user.
var byName = redlockprom.WithGroup(func(names []string) string { return names[0] })

func (s *service) collectHealth() { s.registry.MustRegister(redlockprom.NewHealthCollector(s.client)) }

func (s *service) lock(name string, opts ...redlock.LockOption) *redlock.Lock {
	l, err := s.client.TryLock(s.t.Context(), name, opts...)
	require.NoError(s.t, err)
	synctest.Wait()
	return l
}

func (s *service) lose(name string) {
	require.NoError(s.t, redlocktest.Lose(s.lock(name).Context(), s.client, name))
}

func (s *service) scrape() []*dto.MetricFamily {
	synctest.Wait()
	families, err := s.registry.Gather()
	require.NoError(s.t, err)
	return families
}

// values has a metric's series by the values of their labels, joined with spaces.
type values map[string]float64

func (s *service) values(name string) values {
	found := make(values)
	for _, family := range s.scrape() {
		if family.GetName() != name {
			continue
		}
		for _, m := range family.GetMetric() {
			var labels []string
			for _, label := range m.GetLabel() {
				labels = append(labels, label.GetValue())
			}
			found[strings.TrimSpace(strings.Join(labels, " "))] = valueOf(m)
		}
	}
	return found
}

// valueOf gives a histogram's sum. A metric is of one type, and the others read as zero.
func valueOf(m *dto.Metric) float64 {
	return m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetHistogram().GetSampleSum()
}

// exported returns the labels of every metric, once a client has given each a series.
func exported(t *testing.T) map[string][]string {
	labels := make(map[string][]string)
	synctest.Test(t, func(t *testing.T) {
		s := newService(t, 3, byName)
		s.collectHealth()
		s.lose("report")
		s.hooks.Reclaim([]string{"report"}, "redis-a:6379")
		for _, family := range s.scrape() {
			var names []string
			for _, label := range family.GetMetric()[0].GetLabel() {
				names = append(names, label.GetName())
			}
			labels[family.GetName()] = names
		}
	})
	return labels
}
