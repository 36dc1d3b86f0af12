package redlockotel_test

import (
	"context"
	"fmt"
	"log"

	"go.opentelemetry.io/otel/metric/noop"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	redlockotel "github.com/goredlock/go-redlock/contrib/otel"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func ExampleHooks() {
	nodes, err := redlocktest.Listen(3)
	if err != nil {
		log.Panic(err)
	}
	defer nodes.Close()

	// A service would pass otel.GetTracerProvider() and otel.GetMeterProvider().
	spans := tracetest.NewInMemoryExporter()
	hooks, err := redlockotel.Hooks(sdktrace.NewTracerProvider(sdktrace.WithSyncer(spans)), noop.NewMeterProvider())
	if err != nil {
		log.Panic(err)
	}
	client, err := redlock.Open(nodes.Addrs(), redlock.WithHooks(hooks))
	if err != nil {
		log.Panic(err)
	}
	defer func() { _ = client.Close() }()

	if err := client.Do(context.Background(), "report", func(context.Context) error { return nil }); err != nil {
		log.Panic(err)
	}
	for _, span := range spans.GetSpans() {
		fmt.Println(span.Name, span.Attributes[0].Value.AsStringSlice(), span.Attributes[1].Value.AsString())
	}
	// Output:
	// redlock.wait [report] acquired
	// redlock.hold [report] released
}
