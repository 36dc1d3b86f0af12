//go:build load

package load

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/partition"
)

func TestAPartitionOfTwoHundredMembersSettlesAndThenCostsLittle(t *testing.T) {
	const parts, members = 1024, 200
	for title, node := range map[string]func() *rig.Node{
		"one server":       func() *rig.Node { return rig.Start(t, 1)[0] },
		"a replicated one": func() *rig.Node { return rig.StartGroup(t, 2).Primary() },
	} {
		server := node()
		addrs := []string{server.Addr()}
		operator := rig.Open(t, addrs)
		var running sync.WaitGroup
		var starts atomic.Int64
		var leave []context.CancelFunc
		join := func() {
			ctx, cancel := context.WithCancel(t.Context())
			c, label := rig.Open(t, addrs), strconv.Itoa(len(leave))
			leave = append(leave, cancel)
			running.Go(func() {
				assert.NoError(t, partition.Run(ctx, c, "tenants", parts, func(ctx context.Context, _ int, _ int64) error {
					starts.Add(1)
					<-ctx.Done()
					return nil
				}, redlock.WithLabel(label)))
				assert.NoError(t, c.Close())
			})
		}
		settle := func(event string, members int) (time.Duration, int64) {
			took := rig.Timed(func() {
				require.Eventually(t, func() bool {
					owners, _ := partition.Owners(t.Context(), operator, "tenants", parts)
					shares := map[string]int{}
					for _, label := range owners {
						shares[label]++
					}
					counts := slices.Collect(maps.Values(shares))
					return len(shares) == members && shares[""] == 0 && slices.Max(counts)-slices.Min(counts) <= 1
				}, time.Minute, 50*time.Millisecond)
			})
			time.Sleep(200 * time.Millisecond)
			t.Logf("%s: %s settled in %v, and %d parts moved", title, event, took.Round(10*time.Millisecond), starts.Load())
			return took, starts.Swap(0)
		}
		for range members {
			join()
		}
		settle("the start", members)
		time.Sleep(3 * time.Second)
		before := server.Stat("total_commands_processed")
		time.Sleep(10 * time.Second)
		perSecond := (server.Stat("total_commands_processed") - before) / 10
		t.Logf("%s: %d commands a second", title, perSecond)
		assert.Less(t, perSecond, 3000)
		assert.Zero(t, starts.Load())

		join()
		took, moved := settle("a join", members+1)
		assert.True(t, took < 3*time.Second && moved <= 7)
		leave[0]()
		took, moved = settle("an exit", members)
		assert.True(t, took < 3*time.Second && moved <= 7)
		for _, cancel := range leave {
			cancel()
		}
		running.Wait()
	}
}

func TestTwoThousandIdleHoldersCostAServerLittle(t *testing.T) {
	const holders, seconds = 2000, 30
	for title, node := range map[string]func() *rig.Node{
		"one server": func() *rig.Node { return rig.Start(t, 1)[0] },
		"replicated and evicting": func() *rig.Node {
			return rig.StartGroup(t, 2, "--maxmemory", "1gb", "--maxmemory-policy", "volatile-lru").Primary()
		},
	} {
		t.Run(title, func(t *testing.T) {
			server := node()
			var held rig.Held
			for i := range holders {
				lock, err := rig.Open(t, []string{server.Addr()}).Lock(t.Context(), strconv.Itoa(i))
				require.NoError(t, err)
				held = append(held, lock)
			}
			cpu := func() (sum float64) {
				for _, field := range []string{"used_cpu_sys", "used_cpu_user"} {
					used, err := strconv.ParseFloat(server.Info(field), 64)
					require.NoError(t, err)
					sum += used
				}
				return sum
			}
			sent, used := server.Stat("total_net_output_bytes"), cpu()
			time.Sleep(seconds * time.Second)
			perSecond := (server.Stat("total_net_output_bytes") - sent) / seconds
			t.Logf("%.2f MB/s, and %.1f%% of a core", float64(perSecond)/1e6, (cpu()-used)*100/seconds)
			held.AssertKept(t)
			assert.Less(t, perSecond, map[bool]int{true: 940_000, false: 4_000_000}[title == "one server"])
		})
	}
}
