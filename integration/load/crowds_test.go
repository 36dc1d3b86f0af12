//go:build load

package load

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	// settleFor lets a crowd get past its first rush.
	settleFor = 300 * ms
	watchFor  = time.Second
)

// sharers are the kinds whose callers can hold together.
var sharers = map[string]redlock.LockOption{"readers": redlock.WithShared(), "permits": redlock.WithPermits(100)}

// eachNetwork runs a test with one client and with eight, over links of 1 ms and of 5 ms.
// The test also gets two further clients, for its writers.
func eachNetwork(t *testing.T, test func(t *testing.T, cs, writers []*redlock.Client)) {
	for _, link := range []time.Duration{ms, 5 * ms} {
		for _, n := range []int{1, 8} {
			t.Run(fmt.Sprint(n, " clients at ", link), func(t *testing.T) {
				cs := rig.Start(t, 3).Distant(n+2, link)
				test(t, cs[:n], cs[n:])
			})
		}
	}
}

func TestPermitsToSpareAdmitHalfAsManyAsASharedLock(t *testing.T) {
	eachNetwork(t, func(t *testing.T, cs, _ []*redlock.Client) {
		atOnce := func(kind string) float64 {
			crowd := rig.StartCrowd(t, cs, 80, name, 20*ms, sharers[kind])
			defer crowd.Stop()
			time.Sleep(settleFor)
			return crowd.AtOnce(watchFor)
		}
		readers, permits := atOnce("readers"), atOnce("permits")
		t.Logf("at once: %.1f readers, %.1f permits", readers, permits)
		assert.GreaterOrEqual(t, permits, readers/2)
	})
}

func TestACrowdIsBackAtOnceAfterAWrite(t *testing.T) {
	for title, kind := range sharers {
		t.Run(title, func(t *testing.T) {
			eachNetwork(t, func(t *testing.T, cs, writers []*redlock.Client) {
				const callers, hold = 40, 10 * ms
				// The measure is readers, as permits that are slow already would pass.
				readers := rig.StartCrowd(t, cs, callers, name, hold, redlock.WithShared())
				time.Sleep(settleFor)
				undisturbed := readers.AtOnce(watchFor)
				readers.Stop()
				crowd := rig.StartCrowd(t, cs, callers, name, hold, kind)
				time.Sleep(settleFor)

				require.NoError(t, writers[0].Do(within(t, rig.Patience), name, func(context.Context) error {
					time.Sleep(20 * ms)
					return nil
				}))

				after := crowd.AtOnce(watchFor)
				t.Logf("at once: %.1f readers without a write, %.1f %s after it", undisturbed, after, title)
				assert.GreaterOrEqual(t, after, undisturbed/2)
			})
		})
	}
}

func TestCallersThatWaitGoInTogetherBetweenTwoBusyWriters(t *testing.T) {
	for title, kind := range sharers {
		t.Run(title, func(t *testing.T) {
			eachNetwork(t, func(t *testing.T, cs, writers []*redlock.Client) {
				const callers = 50
				writes := rig.StartCrowd(t, writers, len(writers), name, 5*ms)
				crowd := rig.StartCrowd(t, cs, callers, name, 5*ms, kind)
				time.Sleep(settleFor)
				holds, written := crowd.Holds(), writes.Holds()

				rig.Eventually(t, "twenty writes", func() bool { return writes.Holds() >= written+20 })

				each := float64(crowd.Holds()-holds) / float64(writes.Holds()-written)
				t.Logf("%.1f holds for each write", each)
				// All callers for each two writes would make 25.
				assert.GreaterOrEqual(t, each, callers/4.0)
			})
		})
	}
}

// scriptTime returns how long the server has spent in scripts, where a scan of the
// holders is one command however many they are.
func scriptTime(t *testing.T, n *rig.Node) time.Duration {
	t.Helper()
	_, rest, _ := strings.Cut(n.Info("cmdstat_evalsha"), "usec=")
	text, _, _ := strings.Cut(rest, ",")
	micros, err := strconv.Atoi(text)
	require.NoError(t, err)
	return time.Duration(micros) * time.Microsecond
}

func TestAPermitCostsANodeAboutTheSameAmongAThousandAsAmongTen(t *testing.T) {
	nodes := rig.Start(t, 3)
	holder, c := client(t, nodes, longHorizon), client(t, nodes, longHorizon)
	held := map[int]rig.Held{}
	for _, n := range []int{10, 1000} {
		held[n] = rig.HoldEveryPermit(t, holder, n, fmt.Sprint(name, n))
	}
	for title, call := range map[string]func(t *testing.T, n, i int){
		"a hold": func(t *testing.T, n, i int) {
			require.NoError(t, held[n][i].Unlock(t.Context()))
			var err error
			held[n][i], err = c.Lock(within(t, rig.Patience), fmt.Sprint(name, n), redlock.WithPermits(n), longTTL)
			require.NoError(t, err)
		},
		"a refusal": func(t *testing.T, n, _ int) {
			_, err := c.TryLock(t.Context(), fmt.Sprint(name, n), redlock.WithPermits(n), longTTL)
			require.ErrorIs(t, err, redlock.ErrTaken)
		},
	} {
		t.Run(title, func(t *testing.T) {
			// The least of several turns, as the server counts the time for which it was not running.
			const turns, calls = 10, 20
			costs := map[int][]time.Duration{}
			for turn := range turns {
				for n := range held {
					nodes.Do("config", "resetstat")
					for i := range calls {
						call(t, n, (turn*calls+i)%n)
					}
					costs[n] = append(costs[n], scriptTime(t, nodes[0])/calls)
				}
			}
			few, many := slices.Min(costs[10]), slices.Min(costs[1000])
			t.Logf("%v with 10 permits, %v with 1,000", few, many)
			assert.Less(t, many, 3*few)
		})
	}
}
