package kinds

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The link stalls while other calls queue up, and then a renewal falls due. The order in
// which they leave shows what a flood would do to the lock. It is busy, so not parallel.
func TestARenewalOvertakesABacklogOfOtherCalls(t *testing.T) {
	const (
		backlog = 4000
		prefix  = "backlog:"
		ttl     = 4500 * ms
	)
	type call func(ctx context.Context, c *redlock.Client, name string, lock *redlock.Lock) error
	for title, call := range map[string]call{
		"Unlock": func(ctx context.Context, _ *redlock.Client, _ string, lock *redlock.Lock) error {
			return lock.Unlock(ctx)
		},
		"Fence": func(ctx context.Context, _ *redlock.Client, _ string, lock *redlock.Lock) error {
			_, err := lock.Fence(ctx)
			return err
		},
		"ForceRelease": func(ctx context.Context, c *redlock.Client, name string, _ *redlock.Lock) error {
			return c.ForceRelease(ctx, redlock.Hold{Name: name, ID: "a hold that has ended"})
		},
		"Inspect": func(ctx context.Context, c *redlock.Client, name string, _ *redlock.Lock) error {
			_, err := c.Inspect(ctx, name)
			return err
		},
	} {
		t.Run(title, func(t *testing.T) {
			link := rig.Start(t, 1).Links()[0]
			c := rig.Open(t, []string{link.Addr()}, redlock.WithNodeTimeout(rig.Patience))
			others := rig.Hold(t, c, backlog, prefix, redlock.WithTTL(time.Hour))
			// A missing script would have its batch sent twice.
			require.NoError(t, call(t.Context(), c, other, only(other).take(t, c, redlock.WithTTL(time.Hour))))
			require.NoError(t, others[0].Extend(t.Context()))
			lock := writer.take(t, c, redlock.WithTTL(ttl))
			due, earlier := time.Now().Add(ttl/3), len(link.Requests())

			link.Cut()
			var calls sync.WaitGroup
			for i, lock := range others {
				calls.Go(func() { assert.NoError(t, call(t.Context(), c, fmt.Sprint(prefix, i), lock)) })
				if i < 20 { // each connection stalls on a small batch, and the rest have to queue
					time.Sleep(5 * ms)
				}
			}
			time.Sleep(time.Until(due) + 200*ms)
			link.Heal()
			calls.Wait()

			require.NoError(t, lock.Context().Err())
			before, after, renewed := strings.Cut(link.Requests()[earlier:], name)
			require.True(t, renewed)
			assert.Less(t, strings.Count(before, prefix), strings.Count(after, prefix), "keys sent before the renewal, and after it")
		})
	}
}

func TestAnOutageSendsTheLastNodeNoMoreThanRenewalsWould(t *testing.T) {
	t.Parallel()
	const (
		ttl   = 6 * time.Second
		cycle = ttl / 3
	)
	for title, strike := range map[string]func(rig.Links){"silent": rig.Links.Cut, "refusing": rig.Links.Refuse} {
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			nodes := rig.Start(t, 3)
			links := nodes.Links()
			held := rig.Hold(t, client(t, links.Addrs()), 100, name, redlock.WithTTL(ttl))
			require.NoError(t, held[0].Extend(t.Context())) // loads the script
			keysSent := func(during time.Duration) int {
				before := links[2].Count(name)
				time.Sleep(during)
				return links[2].Count(name) - before
			}
			time.Sleep(cycle / 4) // so that no window begins or ends among the renewals
			normal := keysSent(cycle)

			strike(links[:2])
			outage := keysSent(2 * cycle)
			links.Heal()

			assert.LessOrEqual(t, outage, 2*normal)
			time.Sleep(cycle) // past the validity that they had
			held.AssertKept(t)
		})
	}
}
