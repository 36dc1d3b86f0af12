package bench

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/election"
)

const kindCallers = 16

// watchBriefly takes its warm-up out of -benchtime, as these benchmarks have no slow links.
// It must not end sooner, or package testing would run the benchmark again and again.
func watchBriefly(b *testing.B, l *load) {
	d := benchtime(b)
	time.Sleep(d / 5)
	l.watch(d - d/5).report(b)
	l.reportFailures(b)
}

func BenchmarkKindExclusive(b *testing.B) { measureKind(b, lockOnce()) }

func BenchmarkKindShared(b *testing.B) { measureKind(b, lockOnce(redlock.WithShared())) }

func BenchmarkKindPermits(b *testing.B) { measureKind(b, lockOnce(redlock.WithPermits(8))) }

func BenchmarkKindLockAll(b *testing.B) {
	measureKind(b, func(ctx context.Context, c *redlock.Client) error {
		lock, err := c.LockAll(ctx, []string{freshName(), freshName(), freshName(), freshName()})
		if err != nil {
			return err
		}
		return lock.Unlock(ctx)
	})
}

func BenchmarkKindHandOver(b *testing.B) {
	measureKind(b, func(ctx context.Context, c *redlock.Client) error {
		lock, err := c.Lock(ctx, freshName())
		if err != nil {
			return err
		}
		handle, err := lock.Detach()
		if err != nil {
			return err
		}
		if lock, err = c.Resume(ctx, handle); err != nil {
			return err
		}
		return lock.Unlock(ctx)
	})
}

func BenchmarkKindInspect(b *testing.B) {
	b.Run("redlock", func(b *testing.B) {
		client, l := newRedlock(b, sharedServers(b).addrs()), &load{}
		_, err := client.Lock(b.Context(), "inspected")
		require.NoError(b, err)
		l.repeat(b, kindCallers, func() {
			status, err := client.Inspect(context.Background(), "inspected")
			if err == nil && status.State != redlock.StateHeld {
				err = errors.New("a held lock was seen as " + string(status.State))
			}
			l.record(1, 0, err)
		})
		watchBriefly(b, l)
	})
}

type operation func(context.Context, *redlock.Client) error

func lockOnce(opts ...redlock.LockOption) operation {
	return func(ctx context.Context, c *redlock.Client) error {
		lock, err := c.Lock(ctx, freshName(), opts...)
		if err != nil {
			return err
		}
		return lock.Unlock(ctx)
	}
}

// measureKind has the callers of one client repeat op.
func measureKind(b *testing.B, op operation) {
	b.Run("redlock", func(b *testing.B) {
		client, l := newRedlock(b, sharedServers(b).addrs()), &load{}
		l.repeat(b, kindCallers, func() { l.record(1, 0, op(context.Background(), client)) })
		watchBriefly(b, l)
	})
}

func BenchmarkSuccessionExclusive(b *testing.B) {
	measureSuccession(b, func(c *redlock.Client, reign func()) error {
		return c.Do(context.Background(), "leader", func(context.Context) error { reign(); return nil })
	})
}

func BenchmarkSuccessionLeader(b *testing.B) {
	measureSuccession(b, func(c *redlock.Client, reign func()) error {
		return election.Run(context.Background(), c, "leader", func(context.Context, int64) error { reign(); return nil })
	})
}

// measureSuccession has three clients reign for 2 ms in turn. A wait is the time from
// the end of one's function to the start of the next one's.
func measureSuccession(b *testing.B, campaign func(c *redlock.Client, reign func()) error) {
	if !lastRound {
		b.Skip("runs in the last round only")
	}
	b.Run("redlock", func(b *testing.B) {
		addrs, l := sharedServers(b).addrs(), &load{workload: workload{keepWaits: true}}
		resigned := make(chan time.Time, 1) // empty during a reign
		resigned <- time.Now()
		reign := func() {
			select {
			case at := <-resigned:
				l.record(1, time.Since(at), nil)
				time.Sleep(2 * time.Millisecond)
				resigned <- time.Now()
			default:
				l.record(1, 0, errors.New("two leaders at once"))
			}
		}
		for range 3 {
			client := newRedlock(b, addrs)
			l.repeat(b, 1, func() {
				if err := campaign(client, reign); err != nil {
					l.record(1, 0, err)
				}
			})
		}
		watchBriefly(b, l)
	})
}

// BenchmarkPacing saturates a minimum hold. It needs six times -benchtime to see starts
// enough, so it runs in the last round only.
func BenchmarkPacing(b *testing.B) {
	if !lastRound {
		b.Skip("runs in the last round only")
	}
	b.Run("redlock", func(b *testing.B) {
		var (
			mu     sync.Mutex
			starts []time.Time
		)
		c := contest{clients: 8, inside: func(*rand.Rand) time.Duration {
			now := time.Now()
			mu.Lock()
			defer mu.Unlock()
			starts = append(starts, now)
			return 0
		}}
		d, paced := 6*benchtime(b), redlockLocker(redlock.WithMinHold(200*time.Millisecond))
		s := c.run(b, paced, sharedServers(b).addrs(), func() { time.Sleep(d) })

		require.Greater(b, len(starts), 1, "-benchtime is too short for two starts")
		gaps := make([]time.Duration, len(starts)-1)
		for i := range gaps {
			gaps[i] = starts[i+1].Sub(starts[i])
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(len(gaps))/starts[len(gaps)].Sub(starts[0]).Seconds(), "starts/s")
		b.ReportMetric(slices.Min(gaps).Seconds()*1000, "smallest-gap-ms")
		s.failures.reportFailures(b)
	})
}
