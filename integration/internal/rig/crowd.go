package rig

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
)

// Distant returns n clients that each reach the servers over links with this round trip.
func (s Set) Distant(n int, roundTrip time.Duration, opts ...redlock.Option) []*redlock.Client {
	t := s[0].t
	t.Helper()
	clients := make([]*redlock.Client, n)
	for i := range clients {
		links := s.Links()
		links.Delay(roundTrip, 0)
		clients[i] = Warm(t, Open(t, links.Addrs(), opts...))
	}
	return clients
}

// Crowd is goroutines that take one name over and over.
type Crowd struct {
	inside  atomic.Int64
	holds   atomic.Int64
	stop    context.CancelFunc
	callers sync.WaitGroup
}

// StartCrowd spreads callers evenly over clients. Each takes name, keeps it for
// hold, unlocks and asks again at once, until Stop or the end of the test.
func StartCrowd(t testing.TB, clients []*redlock.Client, callers int, name string, hold time.Duration, opts ...redlock.LockOption) *Crowd {
	ctx, stop := context.WithCancel(t.Context())
	c := &Crowd{stop: stop}
	t.Cleanup(c.Stop)
	work := func(context.Context) error {
		c.holds.Add(1)
		c.inside.Add(1)
		defer c.inside.Add(-1)
		time.Sleep(hold)
		return nil
	}
	for i := range callers {
		c.callers.Go(func() {
			for {
				err := clients[i%len(clients)].Do(ctx, name, work, opts...)
				if ctx.Err() != nil || !assert.NoError(t, err) {
					return
				}
			}
		})
	}
	return c
}

// Holds returns how many holds have begun.
func (c *Crowd) Holds() int { return int(c.holds.Load()) }

// AtOnce watches the crowd for a while, and returns how many held at once on average.
func (c *Crowd) AtOnce(window time.Duration) float64 {
	var sum, samples int64
	for start := time.Now(); time.Since(start) < window; samples++ {
		time.Sleep(3 * time.Millisecond)
		sum += c.inside.Load()
	}
	return float64(sum) / float64(samples)
}

// Stop returns once every caller has left. It may be called again.
func (c *Crowd) Stop() {
	c.stop()
	c.callers.Wait()
}
