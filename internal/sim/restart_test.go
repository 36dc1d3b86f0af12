package sim

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/redlock"
)

// TestRestartedMajoritySchedules restarts a majority under a holder. Their grace must keep a rival
// out, whether it saw the nodes before or starts afterwards.
func TestRestartedMajoritySchedules(t *testing.T) {
	forEachSeed(t, (setting(t, "SIM_RUNS", "200")+4)/5, func(t *testing.T, seed uint64) {
		dice := rand.New(rand.NewPCG(seed, 2))
		w := newWorld(t, dice, setup{nodes: pick(dice, 3, 3, 4, 5), clients: 1, ttl: pick(dice, 600*ms, 1200*ms), horizon: time.Second})
		defer w.finish(t, fmt.Sprintf("Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", seed))
		newActor := func(c int) *actor {
			return &actor{world: w, kind: workloads[0], who: fmt.Sprint("c", c), client: w.lockers[c], dice: dice}
		}

		sawThemBefore, survivors := seed%2 == 0, dice.IntN(1+w.nodes-w.majority())
		if sawThemBefore {
			w.addClient(t, dice)
			require.NoError(t, w.lockers[1].Do(t.Context(), "another", func(context.Context) error { return nil }))
		}
		holder := newActor(0)
		h := holder.lock()
		require.NotNil(t, h)
		time.Sleep(between(dice, 100*ms, w.ttl)) // every node has the key by then

		order := dice.Perm(w.nodes)
		for _, n := range order[survivors:] {
			w.restart(n)
		}
		if !sawThemBefore {
			w.addClient(t, dice)
		}
		for _, n := range order[:survivors] { // slower than the restarted nodes, but within the node time-out
			delay := between(dice, ms, 40*ms)
			w.logf("%s delays messages by up to %v", w.links[1][n].name, delay.Round(ms))
			w.links[1][n].set(weather{requestDelay: delay, replyDelay: delay})
		}
		rival := newActor(1)
		rival.wait = pick(dice, 0, w.ttl/2)
		rival.use(rival.lock())
		holder.unlock(h)
		rival.run(time.Now())
	})
}

// The model found this schedule, which is too narrow for dice. n1 votes for c1 and
// restarts, and c0 heals it. If c0's renewals could rest on the new n1, its key on n2
// could lapse while it still holds the lock, and c1's slow request would complete a
// majority with the vote that n1 has forgotten.
func TestForgottenVoteAndHealedKeyMakeNoTwoHolders(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const ttl = 400 * ms
		ctx := context.Background()
		w := newWorld(t, rand.New(rand.NewPCG(1, 0)), setup{nodes: 3, clients: 2, ttl: ttl})
		defer w.finish(t, "A scripted schedule.")
		for c, client := range w.lockers {
			for _, l := range w.links[c] {
				l.set(weather{})
			}
			for range 2 { // opens the connections and loads the scripts
				require.NoError(t, client.Do(ctx, "warm-up", func(ctx context.Context) error {
					lock, _ := redlock.FromContext(ctx, "warm-up")
					return lock.Extend(ctx)
				}))
				time.Sleep(ms)
			}
		}

		require.NoError(t, w.servers[1].Miniredis().Set(name, "a rival's remains"))
		lock, err := w.lockers[0].TryLock(ctx, name, redlock.WithoutRenewal())
		require.NoError(t, err)
		first := &hold{Lock: lock, who: "c0", names: []string{name}}
		w.admit(first, atMost(1))
		time.Sleep(ms)
		w.servers[1].Miniredis().Del(name)

		start := time.Now()
		at := func(d time.Duration) { time.Sleep(time.Until(start.Add(d))) }
		extend := func() { w.logf("c0 extends: %v; until %s", lock.Extend(ctx), w.stamp(lock.Until())) }

		w.cut(w.links[0][2], start.Add(ms)) // the reply to this renewal is slow
		done := make(chan struct{})
		go func() {
			defer close(done)
			extend()
			at(150 * ms)
			extend()
		}()
		synctest.Wait()
		w.cut(w.links[0][2], start.Add(100*ms))
		at(50 * ms)
		w.cut(w.links[0][2], start.Add(2*ttl))
		w.cut(w.links[1][2], start.Add(ttl+10*ms))
		time.AfterFunc(10*ms, func() { w.restart(1) })
		w.logf("c1 asks")
		second, err := w.lockers[1].TryLock(ctx, name)
		if w.logf("c1 gets: %v", err); err == nil {
			w.admit(&hold{Lock: second, who: "c1", names: []string{name}}, atMost(1))
		}
		<-done
	})
}
