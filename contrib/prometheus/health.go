package redlockprom

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/goredlock/go-redlock/redlock"
)

// healthTimeout is half of Prometheus's default scrape_timeout, so that a frozen node does
// not cost the scrape that would report it.
const healthTimeout = 5 * time.Second

var (
	nodesDesc  = prometheus.NewDesc("redlock_nodes", "Nodes in the client's set.", nil, nil)
	spareDesc  = prometheus.NewDesc("redlock_nodes_spare", "Further nodes that can fail; negative without a quorum.", nil, nil)
	votingDesc = prometheus.NewDesc("redlock_node_voting", "1 if a node would count toward a new lock, or else 0.", []string{nodeLabel}, nil)
)

// NewHealthCollector returns a collector that calls [redlock.Client.Health] at each scrape,
// so it also sees a node that an idle client has not talked to. A node that has not answered
// within 5 s counts as down. Unregister it before closing the client, whose nodes then all
// count as down. With a nil client, registering it fails.
func NewHealthCollector(client *redlock.Client) prometheus.Collector {
	return health{client}
}

type health struct{ client *redlock.Client }

func (c health) Describe(out chan<- *prometheus.Desc) {
	if c.client == nil {
		out <- prometheus.NewInvalidDesc(fmt.Errorf("redlockprom: %w: the client is nil", redlock.ErrInvalid))
		return
	}
	out <- nodesDesc
	out <- spareDesc
	out <- votingDesc
}

func (c health) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), healthTimeout)
	defer cancel()
	h := c.client.Health(ctx)
	out <- prometheus.MustNewConstMetric(nodesDesc, prometheus.GaugeValue, float64(len(h.Nodes)))
	out <- prometheus.MustNewConstMetric(spareDesc, prometheus.GaugeValue, float64(h.Spare))

	// Two nodes can have one name, and a series sent twice would fail the whole scrape.
	voting := make(map[string]bool)
	for _, node := range h.Nodes {
		name := labelText(node.Node)
		voting[name] = voting[name] || node.Reachable && node.Refusal == nil
	}
	for name, votes := range voting {
		out <- prometheus.MustNewConstMetric(votingDesc, prometheus.GaugeValue, oneIf(votes), name)
	}
}
