package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

// TestRecordSchedules has any node restart at any time, under clients that stay. Nothing that they
// have put on record may be forgotten: a finished tick, a minimum hold, a spent handle or a quota's use.
func TestRecordSchedules(t *testing.T) {
	forEachSeed(t, (setting(t, "SIM_RUNS", "200")+9)/10, func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 5))
		w := newWorld(t, dice, setup{nodes: pick(dice, 1, 3, 3), clients: 2, ttl: 600 * ms, horizon: 2 * time.Second, roundTrip: pick(dice, ms, 5*ms)})
		defer w.finish(t, fmt.Sprintf("Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", seed))
		ctx, nothing := t.Context(), func(context.Context) error { return nil }
		lock, err := w.lockers[0].TryLock(ctx, "handed over", redlock.WithTTL(time.Minute))
		require.NoError(t, err)
		handle, err := lock.Detach()
		require.NoError(t, err)
		detached, _ := w.servers[0].Miniredis().Get("handed over")
		facts := map[string]func(*redlock.Client) bool{
			"the tick": func(c *redlock.Client) bool {
				outcome, err := job.Once(ctx, c, "job", w.start, nothing)
				return outcome == job.Ran && err == nil
			},
			"the minimum hold": func(c *redlock.Client) bool {
				return c.Do(ctx, "spaced", nothing, redlock.WithMinHold(time.Minute), redlock.WithMaxWait(0)) == nil
			},
			"the quota": func(c *redlock.Client) bool {
				_, err := pace.Try(ctx, c, "quota", pace.Limit{Events: 1, Per: time.Hour})
				return err == nil
			},
			"the handle": func(c *redlock.Client) bool {
				lock, err := c.Resume(ctx, handle)
				return err == nil && lock.Unlock(ctx) == nil
			},
		}
		for what, granted := range facts {
			require.True(t, granted(w.lockers[0]), what)
		}
		for round := range 3 {
			for _, n := range dice.Perm(w.nodes)[:1+dice.IntN(w.nodes)] {
				w.restart(n)
				require.NoError(t, w.servers[n].Miniredis().Set("handed over", detached)) // as from an old snapshot
				time.Sleep(between(dice, 0, pick(dice, 10*ms, 3*time.Second)))
			}
			if round == 1 {
				w.addClient(t, dice)
			}
			time.Sleep(pick(dice, 0, 3200*ms, 3200*ms))
			for what, granted := range facts {
				if c := dice.IntN(w.clients); granted(w.lockers[c]) {
					w.violate("%s was forgotten, for c%d", what, c)
				}
			}
		}
	})
}
