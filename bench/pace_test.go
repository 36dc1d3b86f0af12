package bench

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/go-redis/redis_rate/v10"
	"github.com/redis/go-redis/v9"

	"github.com/goredlock/go-redlock/redlock/pace"
)

// These benchmarks are on one server. Callers ask without pause, and after a refusal sleep
// for as long as they are told.

var (
	fleetLimit = pace.Limit{Events: 50_000, Per: time.Second, Burst: 500}
	userLimit  = pace.Limit{Events: 10, Per: time.Second, Burst: 10}
)

func BenchmarkLimit1Caller(b *testing.B) { measureLimit(b, fleetLimit, 1, theAPI) }

func BenchmarkLimit256Callers(b *testing.B) { measureLimit(b, fleetLimit, 256, theAPI) }

func BenchmarkLimitPerUser(b *testing.B) { measureLimit(b, userLimit, 256, anyUser) }

func theAPI() string { return "api" }

func anyUser() string { return "user/" + strconv.Itoa(rand.IntN(100_000)) }

// A limiter asks once, and says how long to wait if it was refused.
type limiter func(ctx context.Context, name string) (admitted bool, retryAfter time.Duration, err error)

func paceLimiter(tb testing.TB, server servers, limit pace.Limit) limiter {
	client := newRedlock(tb, server.addrs())
	return func(ctx context.Context, name string) (bool, time.Duration, error) {
		retryAfter, err := pace.Try(ctx, client, name, limit)
		if errors.Is(err, pace.ErrLimited) {
			return false, retryAfter, nil
		}
		return err == nil, 0, err
	}
}

func redisRateLimiter(tb testing.TB, server servers, limit pace.Limit) limiter {
	clients := dial(server.addrs())
	tb.Cleanup(func() { hangUp(tb, clients) })
	client := redis_rate.NewLimiter(clients[0])
	return func(ctx context.Context, name string) (bool, time.Duration, error) {
		result, err := client.Allow(ctx, name, redis_rate.Limit{Rate: limit.Events, Period: limit.Per, Burst: limit.Burst})
		if err != nil {
			return false, 0, err
		}
		return result.Allowed > 0, result.RetryAfter, nil
	}
}

func measureLimit(b *testing.B, limit pace.Limit, callers int, name func() string) {
	for _, c := range []struct {
		name string
		open func(testing.TB, servers, pace.Limit) limiter
	}{{"redlock", paceLimiter}, {"redis_rate", redisRateLimiter}} {
		b.Run(c.name, func(b *testing.B) {
			server, l := sharedServers(b)[:1], new(load)
			observer := dial(server.addrs())
			defer hangUp(b, observer)
			ask := c.open(b, server, limit)
			l.repeat(b, callers, func() {
				admitted, retryAfter, err := ask(context.Background(), name())
				if admitted || err != nil {
					l.record(1, 0, err)
				}
				time.Sleep(retryAfter)
			})
			time.Sleep(warmUp)
			watchLimit(b, l, observer)
		})
	}
}

func watchLimit(b *testing.B, l *load, server []redis.UniversalClient) {
	before := meanCommands(b, server)
	w := l.watch(benchtime(b))
	b.ReportMetric((meanCommands(b, server)-before)/float64(max(w.ops, 1)), "commands/op")
	w.report(b)
	l.reportFailures(b)
}
