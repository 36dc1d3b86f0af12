// Command prometheus is a user's program, for install-check. It checks that a scrape
// shows the node that it is given as voting.
package main

import (
	"log"
	"os"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	redlockprom "github.com/goredlock/go-redlock/contrib/prometheus"
	"github.com/goredlock/go-redlock/redlock"
)

func main() {
	client, err := redlock.Open(os.Args[1:], redlock.WithNodeTimeout(5*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	prometheus.MustRegister(redlockprom.NewHealthCollector(client))
	families, err := prometheus.DefaultGatherer.Gather()
	for _, family := range families {
		if family.GetName() == "redlock_node_voting" && family.GetMetric()[0].GetGauge().GetValue() == 1 {
			return
		}
	}
	log.Fatalf("the scrape shows no node that votes, and its error is %v", err)
}
