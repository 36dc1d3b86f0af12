package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/pace"
)

// nodeTimeout is the default, and the longest round trip that a rate limit forgives.
const nodeTimeout = 500 * ms

// TestPacedSchedules runs a tenth as many as TestSchedules, as each is longer.
func TestPacedSchedules(t *testing.T) {
	forEachSeed(t, (setting(t, "SIM_RUNS", "200")+9)/10, func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 1))
		w := newWorld(t, dice, setup{nodes: pick(dice, 1, 3, 3, 5), clients: 3, ttl: 1200 * ms, roundTrip: pick(dice, 0, ms)})
		defer w.finish(t, fmt.Sprintf("Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", seed))
		a := w.pacedBy(pick(dice,
			pace.Limit{Events: 6, Per: time.Minute}, pace.Limit{Events: 1, Per: time.Second, Burst: 20},
			pace.Limit{Events: 10, Per: time.Second}, pace.Limit{Events: 8, Per: time.Second, Burst: 30},
		))

		const storm = 6 * time.Second
		ctx, cancel := context.WithTimeout(t.Context(), storm)
		defer cancel()
		var callers sync.WaitGroup
		for c := range w.clients {
			a.saturate(ctx, &callers, c, pick(dice, 1, 3), dice.IntN(3) > 0, 0)
		}
		w.storm(dice, storm, dice.Perm(w.nodes)[:w.nodes-w.majority()])
		callers.Wait()
		a.checkBound(w.spread() + nodeTimeout)

		ctx, cancel = context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		for c := range w.clients {
			if !a.call(ctx, c, true) {
				w.violate("c%d is not admitted after the storm", c)
			}
		}
		w.closeClients()
		w.checkNothingLeftAfter(time.Minute)
	})
}

// paced runs test in a calm world, and then checks the bound with no more allowance than a round trip.
func paced(t *testing.T, s setup, limit pace.Limit, test func(*testing.T, *admissions)) {
	synctest.Test(t, func(t *testing.T) {
		s.ttl = time.Second
		w := newWorld(t, rand.New(rand.NewPCG(1, 2)), s)
		defer w.finish(t, "")
		for _, c := range w.lockers { // a first round is longer, as it connects and sends the script
			assert.NoError(t, pace.Wait(t.Context(), c, "another", limit))
		}
		a := w.pacedBy(limit)
		test(t, a)
		a.checkBound(2 * s.roundTrip) // a round may have to wait for the batch before it
	})
}

func (a *admissions) during(d time.Duration, start func(context.Context, *sync.WaitGroup)) {
	ctx, cancel := context.WithTimeout(context.Background(), d)
	defer cancel()
	var all sync.WaitGroup
	start(ctx, &all)
	all.Wait()
}

// With a bucket on each node, these clients would pass 3/2 of the limit between them.
func TestClientsThatReachDifferentMajoritiesKeepOneLimit(t *testing.T) {
	paced(t, setup{nodes: 3, clients: 3, roundTrip: ms}, pace.Limit{Events: 20, Per: time.Second, Burst: 5}, func(t *testing.T, a *admissions) {
		for c, links := range a.links {
			a.cut(links[c], time.Now().Add(4*time.Second))
		}
		a.during(3*time.Second, func(ctx context.Context, all *sync.WaitGroup) {
			for c := range a.clients {
				a.saturate(ctx, all, c, 2, true, 0)
			}
		})
		assert.GreaterOrEqual(t, len(a.times), 57)
	})
}

func TestARestartedNodeDoesNotGiveABurstTwice(t *testing.T) {
	paced(t, setup{nodes: 3, clients: 2, roundTrip: ms}, pace.Limit{Events: 1, Per: time.Second, Burst: 10}, func(t *testing.T, a *admissions) {
		a.cut(a.links[0][2], time.Now().Add(time.Minute))
		a.cut(a.links[1][0], time.Now().Add(time.Minute))
		for range 10 {
			assert.True(t, a.call(t.Context(), 0, false))
		}
		a.restart(1) // the one node that both clients reach
		a.during(20*time.Second, func(ctx context.Context, all *sync.WaitGroup) { a.saturate(ctx, all, 1, 1, true, 0) })
		assert.Greater(t, len(a.times), 10, "it counts again in the end")
	})
}

func TestASplitVoteWastesNoSlot(t *testing.T) {
	paced(t, setup{nodes: 3, clients: 3, roundTrip: ms}, pace.Limit{Events: 6, Per: time.Minute}, func(t *testing.T, a *admissions) {
		for c, links := range a.links { // each is first on one node
			links[c].set(weather{requestDelay: ms / 20, replyDelay: ms / 2})
		}
		for round := range 5 {
			var all sync.WaitGroup
			for c := range a.clients {
				all.Go(func() {
					if _, err := pace.Try(t.Context(), a.lockers[c], name, a.limit); err == nil {
						a.mu.Lock()
						defer a.mu.Unlock()
						a.times = append(a.times, time.Now())
					}
				})
			}
			all.Wait()
			assert.Len(t, a.times, round+1)
			time.Sleep(11 * time.Second)
		}
	})
}

func TestASaturatedLimitIsUsedAndShared(t *testing.T) {
	const warmUp = 600 * ms // for the burst to be spent, and each client to find its appetite
	type load struct {
		limit   pace.Limit
		lasts   time.Duration
		callers []int // of each client
		think   time.Duration
		tries   bool
		even    float64 // the least ratio of the smallest part to the largest
	}
	fast := pace.Limit{Events: 50_000, Per: time.Second, Burst: 500}
	for what, l := range map[string]load{
		"one caller":               {limit: fast, lasts: 300 * ms, callers: []int{1}, even: 1},
		"clients of unequal sizes": {limit: fast, lasts: 900 * ms, callers: []int{1, 8, 200}, even: 0.8},
		"callers that work":        {limit: pace.Limit{Events: 2000, Per: time.Second, Burst: 20}, lasts: 2 * time.Second, callers: []int{20, 20, 20}, think: 10 * ms, even: 0.8},
		"an even pace":             {limit: pace.Limit{Events: 500, Per: time.Second}, lasts: 2 * time.Second, callers: []int{1, 4}, even: 0.8},
		"six a minute":             {limit: pace.Limit{Events: 6, Per: time.Minute}, lasts: 5 * time.Minute, callers: []int{1, 1, 5}, even: 0.7},
		"callers that only try":    {limit: pace.Limit{Events: 1000, Per: time.Second, Burst: 100}, lasts: 3 * time.Second, callers: []int{8, 8}, tries: true, even: 0.4},
	} {
		for _, s := range []setup{{nodes: 1, roundTrip: ms}, {nodes: 3, roundTrip: ms}, {nodes: 3, roundTrip: 5 * ms}} {
			t.Run(fmt.Sprintf("%s, %d nodes, %v", what, s.nodes, s.roundTrip), func(t *testing.T) {
				s.clients, s.rule = len(l.callers), redlock.RestartDefault
				paced(t, s, l.limit, func(t *testing.T, a *admissions) {
					a.during(warmUp+l.lasts, func(ctx context.Context, all *sync.WaitGroup) {
						for c, callers := range l.callers {
							a.saturate(ctx, all, c, callers, !l.tries, l.think)
						}
						time.Sleep(warmUp)
						a.mu.Lock()
						defer a.mu.Unlock()
						clear(a.byClient)
					})
					var admitted int
					for _, n := range a.byClient {
						admitted += n
					}
					used, even := float64(admitted)/(a.rate()*l.lasts.Seconds()), float64(slices.Min(a.byClient))/float64(slices.Max(a.byClient))
					t.Logf("%.3f of the rate; by client %v", used, a.byClient)
					assert.GreaterOrEqual(t, used, 0.95)
					assert.GreaterOrEqual(t, even, l.even)
				})
			})
		}
	}
}

func TestAWholeBurstIsAdmittedOverASlowLink(t *testing.T) {
	for _, nodes := range []int{1, 3} {
		paced(t, setup{nodes: nodes, clients: 2, roundTrip: 40 * ms}, pace.Limit{Events: 1, Per: time.Minute, Burst: 2}, func(t *testing.T, a *admissions) {
			for _, second := range []int{0, 1} {
				assert.True(t, a.call(t.Context(), 0, false) && a.call(t.Context(), second, false))
				time.Sleep(time.Hour)
			}
		})
	}
}

// A new client has yet to learn how slow its link is, so it may ask for slots later than it needed to.
func TestTheEndOfABurstIsLateByAFewRoundTripsAtMost(t *testing.T) {
	limit := pace.Limit{Events: 1, Per: time.Minute, Burst: 2}
	for _, roundTrip := range []time.Duration{ms, 5 * ms, 20 * ms, 40 * ms, 100 * ms} {
		for earlierCalls := range 4 {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, rand.New(rand.NewPCG(1, 2)), setup{nodes: 3, clients: 2, roundTrip: roundTrip, ttl: time.Second})
				defer w.finish(t, fmt.Sprintf("The round trip was %v, after %d earlier calls.", roundTrip, earlierCalls))
				for _, c := range w.lockers {
					for i := range earlierCalls {
						assert.NoError(t, pace.Wait(t.Context(), c, fmt.Sprint("another ", i), pace.Limit{Events: 100, Per: time.Second, Burst: 100}))
					}
				}
				_, err := pace.Try(t.Context(), w.lockers[0], name, limit)
				assert.NoError(t, err)
				retryAfter, err := pace.Try(t.Context(), w.lockers[1], name, limit)
				if err != nil {
					assert.ErrorIs(t, err, pace.ErrLimited)
					assert.LessOrEqual(t, retryAfter, 8*roundTrip) // after refusals, a claim allows up to eight times as long for the way there
					time.Sleep(retryAfter)
					_, err = pace.Try(t.Context(), w.lockers[1], name, limit)
					assert.NoError(t, err)
				}
			})
		}
	}
}

func TestASlowLinkCostsNoneOfTheRate(t *testing.T) {
	paced(t, setup{nodes: 1, clients: 1, roundTrip: 40 * ms}, pace.Limit{Events: 500, Per: time.Second, Burst: 50}, func(t *testing.T, a *admissions) {
		a.during(4*time.Second, func(ctx context.Context, all *sync.WaitGroup) { a.saturate(ctx, all, 0, 4, true, 0) })
		assert.GreaterOrEqual(t, len(a.times), 1900)
	})
}

func TestATryIsAnsweredPromptlyAmongCallersThatWait(t *testing.T) {
	try := func(t *testing.T, a *admissions) {
		start := time.Now()
		if _, err := pace.Try(t.Context(), a.lockers[0], name, a.limit); err != nil {
			assert.ErrorIs(t, err, pace.ErrLimited)
		}
		assert.Less(t, time.Since(start), 200*ms)
	}
	paced(t, setup{nodes: 1, clients: 1, roundTrip: 40 * ms}, pace.Limit{Events: 100, Per: time.Second, Burst: 100}, func(t *testing.T, a *admissions) {
		a.during(3*time.Second, func(ctx context.Context, all *sync.WaitGroup) {
			a.saturate(ctx, all, 0, 3, true, 0)
			time.Sleep(time.Second)
			try(t, a)
		})
	})
	paced(t, setup{nodes: 3, clients: 1, roundTrip: ms}, pace.Limit{Events: 500, Per: time.Second}, func(t *testing.T, a *admissions) {
		for range 55 {
			a.call(t.Context(), 0, true)
		}
		time.Sleep(1700 * time.Microsecond) // a moment before a slot that was booked for them
		try(t, a)
	})
}

func TestClocksFarApartStopALimitOnlyIfNoMajorityAgrees(t *testing.T) {
	paced(t, setup{nodes: 3, clients: 1, roundTrip: ms, skew: time.Minute}, pace.Limit{Events: 10, Per: time.Second, Burst: 10}, func(t *testing.T, a *admissions) {
		for range 20 {
			assert.True(t, a.call(t.Context(), 0, false))
			time.Sleep(200 * ms)
		}
		a.stop(2)
		time.Sleep(time.Second)
		_, err := pace.Try(t.Context(), a.lockers[0], name, a.limit)
		assert.ErrorIs(t, err, redlock.ErrNoQuorum)
		assert.ErrorContains(t, err, "clocks")
	})
}
