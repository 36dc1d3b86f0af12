// Command otel is a user's program, for install-check. It takes a lock on the node that
// it is given, and checks that the hold has a span.
package main

import (
	"context"
	"errors"
	"log"
	"os"
	"time"

	"go.opentelemetry.io/otel/metric/noop"
	"go.opentelemetry.io/otel/trace"
	tracenoop "go.opentelemetry.io/otel/trace/noop"

	redlockotel "github.com/goredlock/go-redlock/contrib/otel"
	"github.com/goredlock/go-redlock/redlock"
)

func main() {
	// A tracer of its own saves compiling the SDK.
	spans := new(tracer)
	hooks, err := redlockotel.Hooks(provider{spans: spans}, noop.NewMeterProvider())
	if err != nil {
		log.Fatal(err)
	}
	client, err := redlock.Open(os.Args[1:], redlock.WithHooks(hooks), redlock.WithNodeTimeout(5*time.Second))
	if err != nil {
		log.Fatal(err)
	}
	err = client.Do(context.Background(), "otel", func(context.Context) error { return nil }, redlock.WithMaxWait(30*time.Second))
	if err := errors.Join(err, client.Close()); err != nil || spans.last != "redlock.hold" {
		log.Fatalf("the last span is %q, and the error %v", spans.last, err)
	}
}

type provider struct {
	tracenoop.TracerProvider
	spans *tracer
}

func (p provider) Tracer(string, ...trace.TracerOption) trace.Tracer { return p.spans }

type tracer struct {
	tracenoop.Tracer
	last string
}

func (t *tracer) Start(ctx context.Context, name string, opts ...trace.SpanStartOption) (context.Context, trace.Span) {
	t.last = name
	return t.Tracer.Start(ctx, name, opts...)
}
