package faults

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// rollEvery is far less than a server needs to come of age.
const rollEvery = 300 * time.Millisecond

// noteLapse records a lapse that ends now.
func (t *Target) noteLapse(cause history.Cause, from history.Time, server int, names history.Names) {
	t.Lapses = append(t.Lapses, history.Lapse{Span: history.Span{From: from, To: t.Clock.Now()}, Cause: cause, Server: server, Names: names})
}

func (t *Target) takeDown(ctx context.Context, f schedule.Fault, in *Injected) error {
	if f.Kind != schedule.Kill && !f.Killed {
		in.Target += " paused"
		in.Heal = func() error { return t.each(ctx, f.Servers, (*nodes.Server).Resume) }
		return t.each(ctx, f.Servers, (*nodes.Server).Pause)
	}
	from := t.Clock.Now()
	in.Target += " killed"
	in.Heal = func() error { return t.revive(ctx, from, f.Servers) }
	return t.each(ctx, f.Servers, (*nodes.Server).Kill)
}

// revive starts servers without replicas that were killed at from.
func (t *Target) revive(ctx context.Context, from history.Time, servers []int) error {
	err := t.each(ctx, servers, (*nodes.Server).Start)
	for _, server := range servers {
		t.noteLapse(history.Restart, from, server, nil)
	}
	return err
}

// restart restarts servers without replicas at once, while their keys are still valid.
func (t *Target) restart(ctx context.Context, servers ...int) error {
	from := t.Clock.Now()
	if err := t.each(ctx, servers, (*nodes.Server).Kill); err != nil {
		return err
	}
	return t.revive(ctx, from, servers)
}

func (t *Target) roll(ctx context.Context, servers []int) error {
	for _, server := range servers {
		if err := t.restart(ctx, server); err != nil {
			return err
		}
		if err := testbed.Sleep(ctx, rollEvery); err != nil {
			return err
		}
	}
	return nil
}

// restartFromSnapshot lets a snapshot get old enough to have released keys and to
// lack held ones, but not so old that its keys have expired.
func (t *Target) restartFromSnapshot(ctx context.Context, servers []int) error {
	if err := t.each(ctx, servers, (*nodes.Server).Save); err != nil {
		return err
	}
	if err := testbed.Sleep(ctx, 2*workload.Brief); err != nil {
		return err
	}
	if err := t.restart(ctx, servers...); err != nil {
		return err
	}
	return t.each(ctx, servers, (*nodes.Server).DropSnapshot)
}
