//go:build unix

package service

import (
	"io"
	"maps"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/goredlock/go-redlock/integration/internal/rig"
	"github.com/goredlock/go-redlock/redlock/partition"
)

// Each owner of a part writes to the test, which is the store: it accepts no write with a lower term
// than one that it has accepted for that part.
func TestAFleetSharesItsPartsThroughADeployAKillAStopAndAFailover(t *testing.T) {
	t.Parallel()
	group := rig.StartSentinelGroup(t, rig.SentinelOptions{})
	nodes, f := rig.SentinelURL(group.SentinelAddrs()), &fleet{T: t, patience: time.Minute}
	operator := rig.Open(t, []string{nodes})
	type worker struct {
		input io.Closer
		process
	}
	start := func() worker {
		input, p := f.launch(workerEnv + "=" + nodes)
		return worker{input, p}
	}
	var phases []event
	settle := func(phase string, members int, upset func()) {
		began := time.Now()
		upset()
		require.Eventually(t, func() bool {
			owners, _ := partition.Owners(t.Context(), operator, "tenants", parts)
			shares := map[string]int{}
			for _, label := range owners {
				shares[label]++
			}
			counts := slices.Collect(maps.Values(shares))
			return len(shares) == members && shares[""] == 0 && slices.Max(counts)-slices.Min(counts) <= 1
		}, f.patience, 100*time.Millisecond, phase)
		t.Logf("%s: settled in %v", phase, time.Since(began).Round(10*time.Millisecond))
		time.Sleep(3 * writeEvery)
		phases = append(phases, event{By: phase, From: began, To: time.Now()})
	}
	var workers []worker
	settle("start", 5, func() {
		for range 5 {
			workers = append(workers, start())
		}
	})
	for i, old := range workers {
		settle("deploy", 5, func() {
			require.NoError(t, old.input.Close())
			workers[i] = start()
			f.await(left, func(e event) bool { return e.By == strconv.Itoa(old.Pid) })
		})
	}
	settle("kill", 4, workers[0].kill)
	settle("stop", 3, func() { require.NoError(t, workers[1].Signal(syscall.SIGSTOP)) })
	settle("continue", 4, func() { require.NoError(t, workers[1].Signal(syscall.SIGCONT)) })
	settle("failover", 4, func() {
		group.Failover()
		time.Sleep(11 * time.Second) // by then, each lock has been reclaimed or lost
	})

	accepted, idle := make([]event, parts), map[string]time.Duration{}
	var refused, movedInFailover int
	for _, write := range f.all(wrote) {
		last := accepted[write.Part]
		if write.Leader.Term < last.Leader.Term {
			assert.Equal(t, strconv.Itoa(workers[1].Pid), write.By, "only the stopped worker may write late")
			refused++
			continue
		}
		assert.Equal(t, write.Leader.Term == last.Leader.Term, write.By == last.By && write.From.Equal(last.From), "a term has one worker")
		for _, phase := range phases[1:] {
			if write.To.After(phase.From) && write.To.Before(phase.To) {
				idle[phase.By] = max(idle[phase.By], write.To.Sub(last.To).Round(10*time.Millisecond))
				if phase.By == "failover" && write.By != last.By {
					movedInFailover++
				}
			}
		}
		accepted[write.Part] = write
	}
	t.Logf("longest time between two writes to a part: %v; writes refused: %d; parts moved in the failover: %d", idle, refused, movedInFailover)
	assert.Positive(t, refused, "the stopped worker wakes up in the middle of a write")
}
