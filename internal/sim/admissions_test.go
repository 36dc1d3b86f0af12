package sim

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
)

// admissions is the record of one rate limit.
type admissions struct {
	*world
	limit pace.Limit

	mu       sync.Mutex
	times    []time.Time
	byClient []int
}

func (w *world) pacedBy(limit pace.Limit) *admissions {
	w.logf("the limit is %+v", limit)
	return &admissions{world: w, limit: limit, byClient: make([]int, w.clients)}
}

func (a *admissions) rate() float64 { return float64(a.limit.Events) / a.limit.Per.Seconds() }

// call asks once through client c. A Try that is refused sleeps for as long as it was told.
func (a *admissions) call(ctx context.Context, c int, waits bool) bool {
	var retryAfter time.Duration
	var err error
	if waits {
		err = pace.Wait(ctx, a.lockers[c], name, a.limit)
	} else {
		retryAfter, err = pace.Try(ctx, a.lockers[c], name, a.limit)
	}
	switch {
	case err == nil:
		a.mu.Lock()
		defer a.mu.Unlock()
		a.times = append(a.times, time.Now())
		a.byClient[c]++
	case ctx.Err() != nil:
	case !waits && errors.Is(err, pace.ErrLimited) && retryAfter > 0:
		time.Sleep(retryAfter)
	case !waits && errors.Is(err, redlock.ErrNoQuorum):
		time.Sleep(50 * ms)
	default:
		a.violate("c%d is refused for %v with %v", c, retryAfter, err)
		time.Sleep(time.Second)
	}
	return err == nil
}

// saturate has callers of client c ask until ctx ends, and think for a while after each admission.
func (a *admissions) saturate(ctx context.Context, all *sync.WaitGroup, c, callers int, waits bool, think time.Duration) {
	for range callers {
		all.Go(func() {
			for ctx.Err() == nil {
				if a.call(ctx, c, waits) {
					time.Sleep(think)
				}
			}
		})
	}
}

// checkBound holds every window to the limit, as if it were longer by allowance.
func (a *admissions) checkBound(allowance time.Duration) {
	slices.SortFunc(a.times, time.Time.Compare)
	// The window from i to j is over by surplus(j) - surplus(i), so only the lowest i matters.
	surplus := func(i int) float64 { return float64(i) - a.rate()*a.times[i].Sub(a.start).Seconds() }
	for i, j := 0, 0; j < len(a.times); j++ {
		if surplus(j) < surplus(i) {
			i = j
		}
		window := a.times[j].Sub(a.times[i])
		if bound := a.rate()*(window+allowance).Seconds() + float64(max(a.limit.Burst, 1)); float64(j-i+1) > bound+1e-6 {
			a.violate("%d were admitted from %s to %s, and the bound is %.1f", j-i+1, a.stamp(a.times[i]), a.stamp(a.times[j]), bound)
			return
		}
	}
}

// spread returns how far the nodes' clocks are from each other now, and could have run from ours.
func (w *world) spread() time.Duration {
	var ahead []time.Duration
	for _, s := range w.servers {
		drift := time.Duration((s.rate - 1) * float64(time.Since(w.start)))
		ahead = append(ahead, time.Until(s.clock()), time.Until(s.clock())-drift)
	}
	return slices.Max(ahead) - slices.Min(ahead)
}
