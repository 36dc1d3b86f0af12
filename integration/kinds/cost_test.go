package kinds

import (
	"runtime"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
)

// The tests in this file are busy, or count the process's memory, so they are not parallel.

func TestRepliesDoNotGrowWithTheNumberOfPermits(t *testing.T) {
	const calls = 50
	// replyBytes returns what a node sends for one call of each sort, with all n permits in use.
	replyBytes := func(n int) map[string]int {
		nodes := rig.Start(t, 1)
		cs := clients(t, nodes, 2)
		held := rig.HoldEveryPermit(t, cs[0], n, name)
		measure := func(call func(i int)) int {
			nodes.Do("config", "resetstat")
			for i := range calls {
				call(i % n)
			}
			return nodes[0].Stat("total_net_output_bytes") / calls
		}
		return map[string]int{
			"a refusal": measure(func(int) { permit(n).refused(t, cs[1]) }),
			"a wait that gives up": measure(func(int) {
				_, err := permit(n).lock(t.Context(), cs[1], redlock.WithMaxWait(10*ms))
				require.ErrorIs(t, err, redlock.ErrTaken)
			}),
			"a hold of the last free permit": measure(func(i int) {
				unlock(t, held[i])
				held[i] = permit(n).await(t, cs[1])
			}),
		}
	}
	few, many := replyBytes(10), replyBytes(1000)
	for call := range few {
		// The kilobyte leaves room for a bit for each permit, and for a new connection's INFO.
		assert.LessOrEqual(t, many[call], 2*few[call]+1024, "%s takes %d bytes with 10 permits", call, few[call])
	}
}

func TestAWaitAllocatesNoMoreAfterWaitsOnManyOtherNames(t *testing.T) {
	const samples, others, callers = 31, 1000, 100
	nodes := rig.Start(t, 3)
	c := client(t, nodes.Addrs())
	nodes.Do("eval", "for i = 0, ARGV[1] do redis.call('SET', i, 'theirs') end return 1", 0, 2*samples+others)
	wait := func(i int, limit time.Duration) {
		_, err := c.Lock(t.Context(), strconv.Itoa(i), redlock.WithMaxWait(limit))
		assert.ErrorIs(t, err, redlock.ErrTaken)
	}
	// The median leaves out work that is done now and then for many waits, such as unsubscribing.
	medianBytes := func(from int) uint64 {
		allocated := make([]uint64, samples)
		for i := range allocated {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			wait(from+i, 20*ms)
			runtime.ReadMemStats(&after)
			allocated[i] = after.TotalAlloc - before.TotalAlloc
		}
		slices.Sort(allocated)
		return allocated[samples/2]
	}

	early := medianBytes(0)
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for i := caller; i < others; i += callers {
				wait(2*samples+i, 150*ms)
			}
		})
	}
	all.Wait()

	assert.Less(t, medianBytes(samples), 2*early)
}
