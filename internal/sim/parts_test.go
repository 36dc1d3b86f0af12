package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/partition"
)

// TestPartitionSchedules puts members through a storm. No part may have two workers, and the shares must be even afterwards.
func TestPartitionSchedules(t *testing.T) {
	forEachSeed(t, (setting(t, "SIM_RUNS", "200")+19)/20, func(t *testing.T, seed uint64) {
		const parts = 4
		dice := rand.New(rand.NewPCG(seed, 6))
		w := newWorld(t, dice, setup{nodes: pick(dice, 1, 3, 3), clients: 3, ttl: 1200 * ms, horizon: time.Second})
		defer w.finish(t, fmt.Sprintf("Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", seed))
		ctx, stop := context.WithCancel(t.Context())
		var members sync.WaitGroup
		working := make([]atomic.Int32, w.clients)
		for c, client := range w.lockers {
			joins := between(dice, 0, 2*time.Second)
			members.Go(func() {
				time.Sleep(joins)
				assert.NoError(t, partition.Run(ctx, client, name, parts, func(ctx context.Context, part int, term int64) error {
					key := fmt.Sprintf("{%s}/%d", name, part)
					lock, _ := redlock.FromContext(ctx, key)
					w.logf("c%d has term %d", c, term)
					w.admit(&hold{Lock: lock, who: fmt.Sprint("c", c), names: []string{key}}, atMost(1))
					working[c].Add(1)
					defer working[c].Add(-1)
					<-ctx.Done()
					return nil
				}))
			})
		}
		w.storm(dice, 3*time.Second, dice.Perm(w.nodes))
		shares := func() []int32 {
			return slices.Sorted(slices.Values([]int32{working[0].Load(), working[1].Load(), working[2].Load()}))
		}
		for calm := time.Now(); !slices.Equal(shares(), []int32{1, 1, 2}); time.Sleep(100 * ms) {
			if time.Since(calm) > 10*time.Second {
				w.violate("the shares are %v", shares())
				break
			}
		}
		stop()
		members.Wait()
	})
}
