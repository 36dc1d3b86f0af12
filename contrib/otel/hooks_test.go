package redlockotel_test

import (
	"context"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/goleak"

	redlockotel "github.com/goredlock/go-redlock/contrib/otel"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/redlocktest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// rig is an observed client on three nodes, in virtual time.
type rig struct {
	nodes  *redlocktest.Nodes
	client *redlock.Client
	tracer trace.Tracer
	spans  *tracetest.InMemoryExporter
	reader *sdkmetric.ManualReader
}

func observe(t *testing.T, test func(*testing.T, rig), opts ...redlockotel.Option) {
	synctest.Test(t, func(t *testing.T) {
		r := rig{nodes: redlocktest.New(t, 3), spans: tracetest.NewInMemoryExporter(), reader: sdkmetric.NewManualReader()}
		traces := sdktrace.NewTracerProvider(sdktrace.WithSyncer(r.spans))
		hooks, err := redlockotel.Hooks(traces, sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader)), opts...)
		require.NoError(t, err)
		r.tracer, r.client = traces.Tracer("test"), r.nodes.Client(t, redlock.WithHooks(hooks))
		test(t, r)
	})
}

// series returns a metric's values by their labels. That of a histogram is its sum.
func (r rig) series(t *testing.T, name string) map[string]float64 {
	synctest.Wait()
	var all metricdata.ResourceMetrics
	require.NoError(t, r.reader.Collect(t.Context(), &all))
	values := make(map[string]float64)
	add := func(labels attribute.Set, value float64) { values[labels.Encoded(attribute.DefaultEncoder())] = value }
	for _, m := range all.ScopeMetrics[0].Metrics {
		if m.Name != name {
			continue
		}
		switch data := m.Data.(type) {
		case metricdata.Sum[int64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, float64(p.Value))
			}
		case metricdata.Gauge[int64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, float64(p.Value))
			}
		case metricdata.Histogram[float64]:
			for _, p := range data.DataPoints {
				add(p.Attributes, p.Sum)
			}
		}
	}
	return values
}

func (r rig) lastSpan() tracetest.SpanStub {
	synctest.Wait()
	spans := r.spans.GetSpans()
	return spans[len(spans)-1]
}

func lock(t *testing.T, c *redlock.Client, name string, opts ...redlock.LockOption) *redlock.Lock {
	t.Helper()
	l, err := c.TryLock(t.Context(), name, opts...)
	require.NoError(t, err)
	synctest.Wait()
	return l
}

func TestWaitAndHoldAreTimedUnderTheCallersSpan(t *testing.T) {
	observe(t, func(t *testing.T, r rig) {
		rival := lock(t, r.nodes.Client(t), "report")
		time.AfterFunc(2*time.Second, func() {
			assert.Equal(t, map[string]float64{"": 1}, r.series(t, "redlock.waiting"))
			assert.NoError(t, rival.Unlock(t.Context()))
		})
		ctx, caller := r.tracer.Start(t.Context(), "caller")
		require.NoError(t, r.client.Do(ctx, "report", func(ctx context.Context) error {
			_, work := r.tracer.Start(ctx, "work")
			defer work.End()
			time.Sleep(7 * time.Second)
			assert.Equal(t, map[string]float64{"": 1}, r.series(t, "redlock.held"))
			return nil
		}))

		spans := r.spans.GetSpans()
		require.Len(t, spans, 3)
		wait, work, hold := spans[0], spans[1], spans[2]
		assert.Equal(t, []string{"redlock.wait", "work", "redlock.hold"}, []string{wait.Name, work.Name, hold.Name})
		assert.Equal(t, caller.SpanContext(), wait.Parent)
		assert.Equal(t, caller.SpanContext(), hold.Parent)
		assert.Equal(t, hold.SpanContext, work.Parent)
		assert.Equal(t, 7*time.Second, hold.EndTime.Sub(hold.StartTime))
		assert.Equal(t, codes.Unset, hold.Status.Code)

		assert.InDeltaMapValues(t, map[string]float64{"redlock.outcome=acquired": 2}, r.series(t, "redlock.wait.duration"), 0.1)
		assert.Equal(t, map[string]float64{"redlock.outcome=released": 7}, r.series(t, "redlock.hold.duration"))
		assert.Equal(t, map[string]float64{"": 0}, r.series(t, "redlock.waiting"))
		assert.Equal(t, map[string]float64{"": 0}, r.series(t, "redlock.held"))
		assert.Empty(t, r.series(t, "redlock.losses"))
	})
}

func TestAFailedWaitHasItsReason(t *testing.T) {
	observe(t, func(t *testing.T, r rig) {
		failed := func(outcome string, status codes.Code) func(*redlock.Lock, error) {
			return func(_ *redlock.Lock, err error) {
				require.ErrorIs(t, err, redlock.ErrNotAcquired)
				span := r.lastSpan()
				assert.Contains(t, span.Attributes, attribute.String("redlock.outcome", outcome))
				assert.Equal(t, status, span.Status.Code, outcome)
				assert.Contains(t, r.series(t, "redlock.wait.duration"), "redlock.outcome="+outcome)
			}
		}
		rival := r.nodes.Client(t)
		lock(t, rival, "busy")
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		failed("taken", codes.Unset)(r.client.Lock(ctx, "busy"))
		failed("canceled", codes.Error)(r.client.Lock(ctx, "free"))

		go func() { _, _ = rival.Lock(t.Context(), "busy") }()
		time.Sleep(time.Second)
		failed("too_many_waiters", codes.Error)(r.client.Lock(t.Context(), "busy", redlock.WithMaxWaiters(1)))

		handle, err := lock(t, rival, "handed").Detach()
		require.NoError(t, err)
		time.Sleep(time.Minute)
		failed("lost", codes.Error)(r.client.Resume(t.Context(), handle))

		defer r.nodes.Outage()()
		failed("no_quorum", codes.Error)(r.client.TryLock(t.Context(), "free"))
		require.NoError(t, r.client.Close())
		failed("closed", codes.Error)(r.client.TryLock(t.Context(), "free"))
	})
}

func TestALossIsCountedWithItsCause(t *testing.T) {
	observe(t, func(t *testing.T, r rig) {
		require.NoError(t, redlocktest.Lose(lock(t, r.client, "a").Context(), r.client, "a"))
		assert.Equal(t, codes.Error, r.lastSpan().Status.Code)
		lock(t, r.client, "b", redlock.WithMaxHold(time.Second))
		lock(t, r.client, "c", redlock.WithoutRenewal())
		lock(t, r.client, "d")
		time.Sleep(time.Minute)
		require.NoError(t, r.client.Close())
		assert.Equal(t, map[string]float64{
			"redlock.outcome=forced": 1, "redlock.outcome=max_hold": 1, "redlock.outcome=lost": 1, "redlock.outcome=closed": 1,
		}, r.series(t, "redlock.losses"))
		assert.Equal(t, map[string]float64{"": 0}, r.series(t, "redlock.held"))
	})
}

func TestRenewalsAndNodesShowAnOutage(t *testing.T) {
	observe(t, func(t *testing.T, r rig) {
		up := func() []float64 { return slices.Sorted(maps.Values(r.series(t, "redlock.node.up"))) }
		l := lock(t, r.client, "report", redlock.WithoutRenewal())
		assert.Equal(t, []float64{1, 1, 1}, up())
		r.nodes.Stop(0)
		require.NoError(t, l.Extend(t.Context()))
		assert.Equal(t, []float64{0, 1, 1}, up())
		r.nodes.Stop(1)
		require.Error(t, l.Extend(t.Context()))
		assert.Equal(t, map[string]float64{"redlock.outcome=ok": 1, "redlock.outcome=failed": 1}, r.series(t, "redlock.renewals"))
		assert.Len(t, r.series(t, "redlock.node.duration"), 5, "three nodes answered, and then two failed")

		r.nodes.Restart(0)
		r.nodes.Restart(1)
		time.Sleep(5 * time.Second)
		r.client.Health(t.Context())
		assert.Equal(t, []float64{1, 1, 1}, up())
	})
}

func TestReclaimsAreCountedForEachNode(t *testing.T) {
	observe(t, func(t *testing.T, r rig) {
		lock(t, r.client, "report")
		lock(t, r.client, "invoice")
		time.Sleep(time.Second)
		r.nodes.Failover(0)
		time.Sleep(2 * time.Second)
		assert.Equal(t, []float64{2}, slices.Collect(maps.Values(r.series(t, "redlock.reclaims"))))
	})
}

func TestNamesBecomeLabelsOnlyThroughAGroup(t *testing.T) {
	heldAs := func(want map[string]float64) func(*testing.T, rig) {
		return func(t *testing.T, r rig) {
			for _, name := range []string{"order:1", "order:2", "user:1"} {
				lock(t, r.client, name)
			}
			assert.Equal(t, want, r.series(t, "redlock.held"))
		}
	}
	observe(t, heldAs(map[string]float64{"": 3}))
	observe(t, heldAs(map[string]float64{"redlock.group=order": 2, "redlock.group=user": 1}),
		redlockotel.WithGroup(func(names []string) string { return strings.Split(names[0], ":")[0] }))
}

func TestSpansHaveTheNamesAsText(t *testing.T) {
	observe(t, func(t *testing.T, r rig) {
		_, err := r.client.LockAll(t.Context(), []string{"b\xff", "a"})
		require.NoError(t, err)
		assert.Contains(t, r.lastSpan().Attributes, attribute.StringSlice("redlock.names", []string{"a", "b\uFFFD"}))
	})
}

func TestANilProviderIsRefused(t *testing.T) {
	_, err := redlockotel.Hooks(nil, nil)
	assert.ErrorIs(t, err, redlock.ErrInvalid)
}
