package service

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9/logging"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock"
	"github.com/goredlock/go-redlock/redlock/job"
	"github.com/goredlock/go-redlock/redlock/pace"
)

// keeperEnv makes the test binary an instance of the service that keeps records, and has its nodes.
const keeperEnv = "REDLOCK_TEST_KEEPER"

const (
	dailyQuota = 150
	minHold    = 25 * time.Second
)

// runKeeper has a job each second, a minimum hold and a daily quota, and sets no option.
func runKeeper(nodes string) {
	logging.Disable()
	in := &instance{config: config{Label: strconv.Itoa(os.Getpid())}}
	var err error
	in.client, err = redlock.Open([]string{nodes})
	check(err)
	ctx := context.Background()
	go func() {
		check(job.Schedule(ctx, in.client, "report", "@every 1s", func(_ context.Context, tick time.Time) error {
			in.report(event{Kind: ran, Tick: tick})
			return nil
		}))
	}()
	go func() {
		for {
			asked := time.Now()
			_ = in.client.Do(ctx, "spaced", func(context.Context) error { // an outage can end it
				in.report(event{Kind: spaced, From: asked, To: time.Now()})
				return nil
			}, redlock.WithMinHold(minHold), redlock.WithMaxWait(time.Second))
			time.Sleep(100 * time.Millisecond)
		}
	}()
	// The input's first byte has it use up what is left of the quota.
	var hurry atomic.Bool
	go func() {
		for {
			_, err := pace.Try(ctx, in.client, "api", pace.Limit{Events: dailyQuota, Per: 24 * time.Hour, Burst: dailyQuota})
			if err == nil {
				in.report(event{Kind: called})
			} else if errors.Is(err, pace.ErrLimited) {
				in.report(event{Kind: refused})
			}
			if err != nil || !hurry.Load() {
				time.Sleep(time.Second)
			}
		}
	}()
	_, _ = os.Stdin.Read(make([]byte, 1))
	hurry.Store(true)
	_, err = io.Copy(io.Discard, os.Stdin)
	check(err)
}

// A Sentinel group cannot also be three masters, so each upheaval has a deployment and a service of its own.
func TestAServiceForgetsNothingInAnyUpheaval(t *testing.T) {
	t.Parallel()
	type deployment func(t *testing.T) (nodes string, upheaval func())
	sentinel := func(upheaval func(*rig.SentinelGroup)) deployment {
		return func(t *testing.T) (string, func()) {
			group := rig.StartSentinelGroup(t, rig.SentinelOptions{})
			return rig.SentinelURL(group.SentinelAddrs()), func() { upheaval(group) }
		}
	}
	masters := func(n int) deployment {
		return func(t *testing.T) (string, func()) {
			nodes := rig.Start(t, n)
			operator := rig.Open(t, nodes.Addrs())
			return strings.Join(nodes.Addrs(), ","), func() {
				for i, node := range nodes {
					node.Restart()
					require.Eventually(t, func() bool {
						state := operator.Health(t.Context()).Nodes[i]
						return state.Reachable && !state.Young
					}, time.Minute, 250*time.Millisecond)
				}
			}
		}
	}
	var all sync.WaitGroup
	for title, start := range map[string]deployment{
		"a planned failover":                 sentinel((*rig.SentinelGroup).Failover),
		"a crash failover":                   sentinel((*rig.SentinelGroup).Crash),
		"a restart of the only primary":      masters(1),
		"a rolling upgrade of three masters": masters(3),
	} {
		all.Go(func() {
			t.Run(title, func(t *testing.T) { nodes, upheaval := start(t); goThrough(t, nodes, upheaval) })
		})
	}
	all.Wait()
}

func goThrough(t *testing.T, nodes string, upheaval func()) {
	f := &fleet{T: t, patience: time.Minute}
	var inputs []io.Writer
	for range 3 {
		input, _ := f.launch(keeperEnv + "=" + nodes)
		inputs = append(inputs, input)
	}
	f.await(spaced, func(event) bool { return len(f.all(ran)) >= 2 && len(f.all(called)) >= 6 })
	upheaval()
	end := time.Now()
	f.await(spaced, func(event) bool { return len(f.all(spaced)) >= 2 })
	for _, input := range inputs {
		_, err := input.Write([]byte{1})
		require.NoError(t, err)
	}
	f.await(refused, func(event) bool { return len(f.all(refused)) >= 6 })
	f.await(ran, func(e event) bool { return e.Tick.After(end.Add(2*time.Second)) && time.Since(e.Tick) < 5*time.Second })

	used := len(f.all(called))
	assert.Equal(t, dailyQuota, used)
	for holds := f.all(spaced); len(holds) > 1; holds = holds[1:] {
		assert.Greater(t, holds[1].To.Sub(holds[0].From), minHold)
	}
	runs := f.all(ran)
	slices.SortFunc(runs, func(a, b event) int { return a.Tick.Compare(b.Tick) })
	for i, run := range runs[1 : len(runs)-1] { // the last may have been read before the one ahead of it
		assert.Equal(t, time.Second, run.Tick.Sub(runs[i].Tick), "at %v", run.Tick)
	}
	t.Log("ticks:", len(runs))
}
