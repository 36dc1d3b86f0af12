package redlockprom_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	redlockprom "github.com/goredlock/go-redlock/contrib/prometheus"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func Example() {
	registry := prometheus.NewRegistry() // or prometheus.DefaultRegisterer
	hooks, err := redlockprom.Hooks(registry, redlockprom.WithGroup(func(names []string) string {
		kind, _, _ := strings.Cut(names[0], ":")
		return kind
	}))
	if err != nil {
		log.Panic(err)
	}

	nodes, err := redlocktest.Listen(3)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()
	client, err := redlock.Open(nodes.Addrs(), redlock.WithHooks(hooks), redlock.WithNodeTimeout(time.Second))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()
	registry.MustRegister(redlockprom.NewHealthCollector(client))

	if err := client.Do(context.Background(), "order:1234", func(context.Context) error { return nil }); err != nil {
		log.Panic(err)
	}

	// A service would serve this handler at /metrics.
	page := httptest.NewRecorder()
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(page.Body.String()) {
		if strings.HasPrefix(line, "redlock_hold_duration_seconds_count") || strings.HasPrefix(line, "redlock_nodes") {
			fmt.Print(line)
		}
	}
	// Output:
	// redlock_hold_duration_seconds_count{group="order",outcome="released"} 1
	// redlock_nodes 3
	// redlock_nodes_spare 1
}
