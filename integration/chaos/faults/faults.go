// Package faults carries out the faults of a schedule.
package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/network"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/worker"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// Target is all that faults act on.
type Target struct {
	Clock    history.Clock
	Servers  []*nodes.Server
	Mesh     *network.Mesh
	Workers  []*worker.Process
	Recorder *history.Recorder
}

// Injected is a fault that has been carried out.
type Injected struct {
	history.Fault
	// Heal ends it. It is nil for a fault that is over already.
	Heal func() error
}

// Inject returns when f is in force. A lasting fault must then stay for more than
// a TTL: see [Target.restart] for why.
func (t *Target) Inject(ctx context.Context, f schedule.Fault) (in Injected, err error) {
	in.Kind, in.Target, in.From = string(f.Kind), fmt.Sprint("nodes ", f.Nodes), t.Clock.Now()
	on := func(action func(*nodes.Server, context.Context) error) error { return t.each(ctx, f.Nodes, action) }
	until := func(begin, end func(*nodes.Server, context.Context) error) error {
		in.Heal = func() error { return on(end) }
		return on(begin)
	}

	switch f.Kind {
	case schedule.StopHolder, schedule.KillHolder:
		err = t.strikeHolder(ctx, f.Kind, &in)
	case schedule.ScriptFlush:
		err = on((*nodes.Server).FlushScripts)
	case schedule.EarlyExpiry:
		in.BreaksAssumptions = true
		err = on(func(s *nodes.Server, ctx context.Context) error { return s.AgeKeys(ctx, 2*workload.TTL) })
	case schedule.Partition:
		in.Target = fmt.Sprint("by worker, nodes ", f.Unreachable)
		in.Heal = t.impair(func(w int) []int { return f.Unreachable[w] }, network.Condition{Cut: true})
	case schedule.Delay:
		in.Target += fmt.Sprint(" by ", f.Latency)
		in.Heal = t.impair(func(int) []int { return f.Nodes }, network.Condition{Latency: f.Latency})
	case schedule.LostReplies:
		in.Heal = t.impair(func(int) []int { return f.Nodes }, network.Condition{LoseReplies: true})
	case schedule.Resets:
		in.Heal = t.impair(func(int) []int { return f.Nodes }, network.Condition{ResetChance: 0.1})
	case schedule.Kill, schedule.Pause, schedule.MajorityLoss:
		if f.Kind == schedule.Kill || f.Killed {
			in.Target += " killed"
			err = until((*nodes.Server).Kill, (*nodes.Server).Start)
		} else {
			in.Target += " paused"
			err = until((*nodes.Server).Pause, (*nodes.Server).Resume)
		}
	case schedule.RestartEmpty:
		in.From, err = t.restart(ctx, f.Nodes, restartEmpty)
	case schedule.RestartSnapshot:
		in.From, err = t.restart(ctx, f.Nodes, restartFromSnapshot)
	case schedule.RollingRestart:
		in.From, err = t.roll(ctx, f.Nodes)
	default:
		err = errors.ErrUnsupported
	}
	in.To = t.Clock.Now()
	if err != nil {
		err = fmt.Errorf("%s: %w", f.Kind, err)
	}
	return in, err
}

// each acts on several servers at once.
func (t *Target) each(ctx context.Context, servers []int, action func(*nodes.Server, context.Context) error) error {
	var group errgroup.Group
	for _, n := range servers {
		group.Go(func() error { return action(t.Servers[n], ctx) })
	}
	return group.Wait()
}

func (t *Target) impair(nodesOf func(worker int) []int, c network.Condition) (heal func() error) {
	set := func(c network.Condition) {
		for w := range t.Workers {
			t.Mesh.Set(w, nodesOf(w), c)
		}
	}
	set(c)
	return func() error {
		set(network.Condition{})
		return nil
	}
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}
