package sim

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/goredlock/go-redlock/redlock/pace"
	"github.com/goredlock/go-redlock/scripts"
)

// charged returns how much of a limit's time no majority has free, from a time on.
func (w *world) charged(from int64) time.Duration {
	changes, open := map[int64]int{}, 0 // in the number of nodes that have the time free
	for _, s := range w.servers {
		value, _ := s.Miniredis().Get(name + ".pace" + scripts.ReservedSuffix)
		var mark int64
		_, _ = fmt.Sscan(value, &mark) // zero if the key is missing
		changes[max(mark, from)]++
		_, gaps, _ := strings.Cut(value, "[")
		gaps, _, _ = strings.Cut(gaps, "]")
		for gap := range strings.SplitSeq(gaps, "+") {
			var start, end int64
			if _, err := fmt.Sscanf(gap, "%d-%d", &start, &end); err == nil {
				changes[max(start, from)]++
				changes[max(end, from)]--
			}
		}
	}
	var taken int64
	for _, at := range slices.Sorted(maps.Keys(changes)) {
		if open < w.majority() {
			taken += at - from
		}
		open, from = open+changes[at], at
	}
	return time.Duration(taken) * time.Microsecond
}

// Whenever calls stop, the nodes have charged what was admitted. So the rest of the burst can still be had, and no more.
func TestChargedSchedules(t *testing.T) {
	forEachSeed(t, (setting(t, "SIM_RUNS", "200")+9)/10, func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 3))
		w := newWorld(t, dice, setup{nodes: pick(dice, 1, 3, 3, 5), clients: 4, ttl: 600 * ms, roundTrip: pick(dice, ms, 5*ms)})
		defer w.finish(t, fmt.Sprintf("Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", seed))
		limit := pace.Limit{Events: 1, Per: time.Hour, Burst: pick(dice, 12, 150)}
		edge := time.Now().Add(-time.Duration(limit.Burst-1) * time.Hour).UnixMicro()
		const storm = 1500 * ms
		var used atomic.Int64
		var callers sync.WaitGroup
		for i := range 2 * w.clients {
			dice, c := rand.New(rand.NewPCG(seed, dice.Uint64())), w.lockers[i%w.clients]
			callers.Go(func() {
				for ; time.Since(w.start) < storm; time.Sleep(time.Until(time.Now().Truncate(300 * ms).Add(300 * ms))) { // together, to split votes
					ctx, cancel := context.WithCancel(t.Context())
					time.AfterFunc(pick(dice, between(dice, 0, 2*w.roundTrip), time.Second), cancel)
					cost, err := pick(dice, 1, 1, 1, 3), error(nil)
					if dice.IntN(3) == 0 {
						err = pace.Wait(ctx, c, name, limit, pace.WithCost(cost))
					} else {
						_, err = pace.Try(ctx, c, name, limit, pace.WithCost(cost))
					}
					if w.logf("c%d asks for %d: %v", i%w.clients, cost, err); err == nil {
						used.Add(int64(cost))
					}
				}
			})
		}
		if seed%3 > 0 {
			w.storm(dice, storm, nil)
		}
		callers.Wait()
		time.Sleep(5 * time.Second)
		if charged := w.charged(edge); charged.Round(time.Minute) != time.Duration(used.Load())*time.Hour {
			w.violate("%d were admitted, and %v is charged", used.Load(), charged)
		}
		rest := limit.Burst - int(used.Load())
		if _, err := pace.Try(t.Context(), w.lockers[0], name, limit, pace.WithCost(max(rest, 1))); rest > 0 && err != nil {
			w.violate("the other %d are refused: %v", rest, err)
		}
		if _, err := pace.Try(t.Context(), w.lockers[1], name, limit); !errors.Is(err, pace.ErrLimited) {
			w.violate("one more than the burst gets %v", err)
		}
	})
}

func TestAWholeBurstIsAdmittedThroughManyClientsAtOnce(t *testing.T) {
	forEachSeed(t, (setting(t, "SIM_RUNS", "200")+19)/20, func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 4))
		burst := pick(dice, 2, 10)
		w := newWorld(t, dice, setup{nodes: 3, clients: burst + dice.IntN(2), ttl: time.Second, roundTrip: pick(dice, ms, 5*ms, 40*ms)})
		defer w.finish(t, fmt.Sprintf("Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", seed))
		a := w.pacedBy(pace.Limit{Events: 2, Per: time.Hour, Burst: burst})
		var all sync.WaitGroup
		for c := range w.clients {
			all.Go(func() { a.call(t.Context(), c, false) })
		}
		all.Wait()
		if len(a.times) != burst {
			w.violate("%d of a burst of %d were admitted", len(a.times), burst)
		}
	})
}
