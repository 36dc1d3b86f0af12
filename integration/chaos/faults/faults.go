package faults

import (
	"context"
	"fmt"
	"slices"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// Injected is a fault that has been carried out.
type Injected struct {
	history.Fault
	// Heal ends it. It is nil for a fault that is over already.
	Heal func() error
}

// Inject returns when f is in force or, for an ambush, when it is over.
func (t *Target) Inject(ctx context.Context, f schedule.Fault) (in Injected, err error) {
	in.Kind, in.Target, in.From = string(f.Kind), fmt.Sprint("servers ", f.Servers), t.Clock.Now()
	switch f.Kind {
	case schedule.Calm:
		in.Harmless, in.Heal = true, func() error { return nil }
	case schedule.StopHolder, schedule.KillHolder:
		err = t.strikeHolder(ctx, f.Kind, &in)
	case schedule.ScriptFlush:
		in.Harmless, err = true, t.each(ctx, f.Servers, (*nodes.Server).FlushScripts)
	case schedule.EarlyExpiry:
		err = t.expireEarly(ctx, f.Servers, &in)
	case schedule.Partition, schedule.Delay, schedule.LostRequests, schedule.LostReplies, schedule.Resets:
		t.impair(f, &in)
	case schedule.Kill, schedule.Pause, schedule.MajorityLoss:
		err = t.takeDown(ctx, f, &in)
	case schedule.RestartEmpty:
		err = t.restart(ctx, f.Servers...)
	case schedule.RestartSnapshot:
		err = t.restartFromSnapshot(ctx, f.Servers)
	case schedule.RollingRestart:
		err = t.roll(ctx, f.Servers)
	case schedule.KillPrimary, schedule.PausePrimary, schedule.RestartPrimary, schedule.KillReplica, schedule.Failover:
		err = t.strikeShard(ctx, f, &in)
	case schedule.Reshard:
		err = t.reshard(ctx, f.Pick, &in)
	default:
		err = t.ambush(ctx, f, &in)
	}
	in.To = t.Clock.Now()
	if err != nil {
		err = fmt.Errorf("%s: %w", f.Kind, err)
	}
	return in, err
}

func (t *Target) impair(f schedule.Fault, in *Injected) {
	c := testbed.Condition{
		Cut: f.Kind == schedule.Partition, RequestLatency: f.Latency, ReplyLatency: f.Latency,
		LoseRequests: f.Kind == schedule.LostRequests, LoseReplies: f.Kind == schedule.LostReplies,
	}
	switch f.Kind {
	case schedule.Resets:
		c.ResetChance = 0.1
	case schedule.Partition:
		in.Target = fmt.Sprint("by worker, servers ", f.Unreachable)
	case schedule.Delay:
		in.Target, in.Harmless = fmt.Sprint(in.Target, " by ", f.Latency), true
	default:
	}
	for row := range t.Workers {
		if f.Kind == schedule.Partition {
			f.Servers = f.Unreachable[row]
		}
		t.setLinks(row, f.Servers, c)
	}
	in.Heal = func() error {
		t.ClearLinks()
		return nil
	}
}

// expireEarly takes two TTLs from every key of the primaries among some servers. If
// there is none, it takes the first shard's.
func (t *Target) expireEarly(ctx context.Context, servers []int, in *Injected) error {
	shards, err := t.Shards(ctx)
	if err != nil {
		return err
	}
	var primaries []int
	for _, shard := range shards {
		if slices.Contains(servers, shard.Primary) {
			primaries = append(primaries, shard.Primary)
		}
	}
	if primaries == nil {
		primaries = []int{shards[0].Primary}
	}
	in.Target = fmt.Sprint("servers ", primaries)
	from := t.Clock.Now()
	err = t.each(ctx, primaries, func(s *nodes.Server, ctx context.Context) error { return s.AgeKeys(ctx, 2*workload.TTL) })
	for _, shard := range shards {
		if slices.Contains(primaries, shard.Primary) {
			t.noteLapse(history.Expiry, from, shard.Primary, t.namesOn(shard))
		}
	}
	return err
}
