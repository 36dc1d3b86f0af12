package faults

import (
	"context"
	"slices"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// youth is the longest that a client may take a node to be young: the TTL, its
// drift, the rule's second, and another by which the uptime may be rounded down.
const youth = workload.TTL + workload.TTL/10 + 2*time.Second

// restart restarts some servers while their keys are still valid, and returns
// when it began.
//
// The restart rule's exception can admit a second holder if a node has forgotten
// a valid key while a majority is young. So this first waits until the restart
// leaves only a minority young. Nodes that were down for a TTL need no such care:
// what they forgot has expired.
func (t *Target) restart(ctx context.Context, servers []int, how func(*nodes.Server, context.Context) error) (history.Time, error) {
	for t.youngBeside(servers)+len(servers) > schedule.Minority {
		if err := Sleep(ctx, 20*time.Millisecond); err != nil {
			return t.Clock.Now(), err
		}
	}
	began := t.Clock.Now()
	return began, t.each(ctx, servers, how)
}

func (t *Target) youngBeside(servers []int) (young int) {
	for n, s := range t.Servers {
		if !slices.Contains(servers, n) && time.Since(s.Started) < youth {
			young++
		}
	}
	return young
}

// roll restarts servers one by one, as fast as [Target.restart] allows.
func (t *Target) roll(ctx context.Context, servers []int) (history.Time, error) {
	began, err := t.restart(ctx, servers[:1], restartEmpty)
	for i := 1; i < len(servers) && err == nil; i++ {
		_, err = t.restart(ctx, servers[i:i+1], restartEmpty)
	}
	return began, err
}

func restartEmpty(s *nodes.Server, ctx context.Context) error {
	if err := s.Kill(ctx); err != nil {
		return err
	}
	return s.Start(ctx)
}

// restartFromSnapshot lets a snapshot get old enough to have released keys and to
// lack held ones, but not so old that its keys have expired.
func restartFromSnapshot(s *nodes.Server, ctx context.Context) error {
	if err := s.Save(ctx); err != nil {
		return err
	}
	if err := Sleep(ctx, 2*workload.Brief); err != nil {
		return err
	}
	if err := s.Kill(ctx); err != nil {
		return err
	}
	if err := s.Start(ctx); err != nil {
		return err
	}
	return s.DropSnapshot(ctx)
}
