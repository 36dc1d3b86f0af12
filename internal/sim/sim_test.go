package sim

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	"go.uber.org/goleak"

	"github.com/goredlock/go-redlock/redlock"
)

func TestMain(m *testing.M) {
	// Most of the time goes into the Lua state that miniredis makes for each call.
	lua.RegistrySize, lua.CallStackSize = 256, 32
	debug.SetGCPercent(400)
	goleak.VerifyTestMain(m)
}

// TestSchedules runs SIM_RUNS schedules, whose seeds count up from SIM_SEED.
func TestSchedules(t *testing.T) {
	forEachSeed(t, setting(t, "SIM_RUNS", "200"), simulate)
}

func forEachSeed(t *testing.T, runs uint64, simulate func(*testing.T, uint64)) {
	first := setting(t, "SIM_SEED", "1")
	var workers sync.WaitGroup
	stride := uint64(runtime.GOMAXPROCS(0))
	for offset := range stride {
		workers.Go(func() {
			for seed := first + offset; seed < first+runs && !t.Failed(); seed += stride {
				t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
					defer time.AfterFunc(hangsAfter, func() { reportHang(t.Name()) }).Stop()
					synctest.Test(t, func(t *testing.T) { simulate(t, seed) })
				})
			}
		})
	}
	workers.Wait()
}

// hangsAfter is real time, of which a schedule needs a fraction of a second.
const hangsAfter = 2 * time.Minute

// reportHang ends the process, as nothing else can end a bubble whose clock has stopped.
func reportHang(schedule string) {
	debug.SetTraceback("all")
	panic(fmt.Sprintf("%s has not ended after %v", schedule, hangsAfter))
}

func setting(t *testing.T, variable, fallback string) uint64 {
	n, err := strconv.ParseUint(cmp.Or(os.Getenv(variable), fallback), 10, 63)
	require.NoError(t, err, "%s must be a whole number", variable)
	require.Positive(t, n, "%s must be at least 1", variable)
	return n
}

func simulate(t *testing.T, seed uint64) {
	dice := rand.New(rand.NewPCG(seed, 0))
	kind := workloads[seed%uint64(len(workloads))]
	w := newWorld(t, dice, setup{
		nodes: pick(dice, 3, 3, 3, 3, 4, 5), clients: pick(dice, 2, 3), ttl: pick(dice, 300*ms, 600*ms, 1200*ms),
		rule:    pick(dice, redlock.RestartDefault, redlock.RestartDefault, redlock.RestartStrict),
		horizon: time.Second, // so that graces end within a storm, and one TTL is above it
	})
	defer w.finish(t, fmt.Sprintf("Workload %q. Run it again with: make sim SIM_SEED=%d SIM_RUNS=1", kind.name, seed))

	// With every node mortal, most of a storm is spent in graces. So half of the storms spare a majority.
	mortal := dice.Perm(w.nodes)
	if dice.IntN(2) == 0 {
		mortal = mortal[:w.nodes-w.majority()]
	}

	storm := 3 * w.ttl
	var actors sync.WaitGroup
	for i := range 3 { // with two clients, two actors share one
		c := i % w.clients
		a := &actor{
			world: w, kind: kind, who: fmt.Sprintf("c%d/%d", c, i), client: w.lockers[c],
			dice: rand.New(rand.NewPCG(seed, dice.Uint64())),
		}
		actors.Go(func() { a.run(w.start.Add(storm)) })
	}
	w.storm(dice, storm, mortal)
	actors.Wait()
	time.Sleep(w.ttl) // for the last late request
	w.closeClients()
	w.checkNothingLeft()
}
