package redlockprom

import "github.com/prometheus/client_golang/prometheus"

const (
	groupLabel   = "group"
	nodeLabel    = "node"
	outcomeLabel = "outcome"
)

// buckets reach from a round trip on one host to a hold of an hour.
var buckets = []float64{.0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 30, 60, 300, 3600}

// metrics is one collector, so that a registry takes all of them or none.
type metrics struct {
	waitTime, holdTime, nodeTime *prometheus.HistogramVec
	waiting, held, nodeUp        *prometheus.GaugeVec
	renewals, losses, reclaims   *prometheus.CounterVec
}

func newMetrics() *metrics {
	histogram := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		waitTime: histogram("redlock_wait_duration_seconds", "Time from asking for a lock to the outcome.", groupLabel, outcomeLabel),
		holdTime: histogram("redlock_hold_duration_seconds", "Time for which a lock was held.", groupLabel, outcomeLabel),
		nodeTime: histogram("redlock_node_duration_seconds", "Time for one batch of requests to a node.", nodeLabel, outcomeLabel),
		waiting:  gauge("redlock_waiting", "Calls that are waiting for a lock.", groupLabel),
		held:     gauge("redlock_held", "Locks that are held.", groupLabel),
		nodeUp:   gauge("redlock_node_up", "1 if the last exchange with a node succeeded, or else 0.", nodeLabel),
		renewals: counter("redlock_renewals_total", "Attempts to renew a lock.", groupLabel, outcomeLabel),
		losses:   counter("redlock_losses_total", "Locks that were lost.", groupLabel, outcomeLabel),
		reclaims: counter("redlock_reclaims_total", "Locks put back on a node that had forgotten them.", groupLabel, nodeLabel),
	}
}

// startGroup exports a group's gauges, losses and renewals at zero. PromQL's increase cannot
// see the step from a counter that does not exist to 1.
func (m *metrics) startGroup(group string) {
	m.waiting.WithLabelValues(group)
	m.held.WithLabelValues(group)
	for _, outcome := range holdOutcomes.failures() {
		m.losses.WithLabelValues(group, outcome)
	}
	for _, outcome := range append(plainOutcomes.failures(), plainOutcomes.success) {
		m.renewals.WithLabelValues(group, outcome)
	}
}

func (m *metrics) all() []prometheus.Collector {
	return []prometheus.Collector{m.waitTime, m.holdTime, m.nodeTime, m.waiting, m.held, m.nodeUp, m.renewals, m.losses, m.reclaims}
}

func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, c := range m.all() {
		c.Describe(out)
	}
}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	for _, c := range m.all() {
		c.Collect(out)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
