package faults

import (
	"context"
	"errors"
	"fmt"

	"github.com/goredlock/go-redlock/integration/chaos/deploy"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
)

// Unplanned is the kind under which a failover that no fault asked for is recorded. A restart
// can bring one about, and so can a busy machine.
const Unplanned = "unplanned-failover"

// failovers is what has happened since the deployment was last settled.
type failovers struct {
	settledAt history.Time
	shards    []deploy.Shard // as they were then
	expected  int            // promotions since the start of the run
	rivalled  []int          // the lapses whose old primary may still be serving
}

// changed returns the shards that have another primary. If there is none, one has failed over and back.
func (f *failovers) changed(now []deploy.Shard) (changed []deploy.Shard) {
	for i, before := range f.shards {
		if now[i].Primary != before.Primary {
			changed = append(changed, now[i])
		}
	}
	if changed == nil {
		return now
	}
	return changed
}

func serversOf(shard deploy.Shard) []int { return append([]int{shard.Primary}, shard.Replicas...) }

func (t *Target) strikeShard(ctx context.Context, f schedule.Fault, in *Injected) error {
	shards, err := t.Shards(ctx)
	if err != nil {
		return err
	}
	shard, from := shards[f.Pick%len(shards)], t.Clock.Now()
	primary := t.Servers[shard.Primary]
	in.Target, in.Names = fmt.Sprint("the shard of server ", shard.Primary), t.namesOn(shard)
	in.Servers = serversOf(shard)
	switch f.Kind {
	case schedule.KillReplica:
		replica := t.Servers[shard.Replicas[0]]
		in.Harmless, in.Heal = t.Config.Client.Acks == 0, func() error { return replica.Start(ctx) }
		return replica.Kill(ctx)
	case schedule.RestartPrimary:
		return t.restartPrimary(ctx, shard)
	case schedule.Failover:
		return t.failOver(ctx, from, shard, true)
	case schedule.KillPrimary:
		in.Heal, err = func() error { return primary.Start(ctx) }, primary.Kill(ctx)
	default:
		in.Heal, err = func() error { return primary.Resume(ctx) }, primary.Pause(ctx)
	}
	if err != nil {
		return err
	}
	return t.awaitPromotion(ctx, from, shard, f.Kind == schedule.PausePrimary)
}

// restartPrimary brings a primary back empty, as a rule before it is missed.
func (t *Target) restartPrimary(ctx context.Context, shard deploy.Shard) error {
	from, primary := t.Clock.Now(), t.Servers[shard.Primary]
	if err := primary.Kill(ctx); err != nil {
		return err
	}
	err := primary.Start(ctx)
	t.noteLapse(history.Restart, from, shard.Primary, t.namesOn(shard))
	return err
}

// failOver asks for a failover, and moves the address at once.
func (t *Target) failOver(ctx context.Context, from history.Time, shard deploy.Shard, oldPrimaryLives bool) error {
	successor, err := t.Failover(ctx, shard)
	t.moveAddress(successor)
	t.notePromotion(from, shard, successor, oldPrimaryLives)
	return err
}

// awaitPromotion follows a fault that began to keep a primary from its replicas at from.
func (t *Target) awaitPromotion(ctx context.Context, from history.Time, shard deploy.Shard, oldPrimaryLives bool) error {
	if t.Kind == deploy.Endpoint { // nobody else watches it
		return t.failOver(ctx, from, shard, oldPrimaryLives)
	}
	successor, err := t.AwaitSuccessor(ctx, shard)
	t.notePromotion(from, shard, successor, oldPrimaryLives)
	return err
}

func (t *Target) notePromotion(from history.Time, shard deploy.Shard, successor int, oldPrimaryLives bool) {
	t.failovers.expected++
	if oldPrimaryLives {
		t.failovers.rivalled = append(t.failovers.rivalled, len(t.Lapses))
	}
	t.noteLapse(history.Promotion, from, successor, t.namesOn(shard))
}

// Settle waits until the deployment is whole again. It returns any failover that no fault asked for.
func (t *Target) Settle(ctx context.Context) (unplanned []history.Fault, _ error) {
	if !t.Kind.Replicated() {
		return nil, nil
	}
	if err := t.Deployment.Settle(ctx); err != nil {
		return nil, err
	}
	promotions, err1 := t.Promotions(ctx)
	shards, err2 := t.Shards(ctx)
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	f := &t.failovers
	since := history.Span{From: f.settledAt, To: t.Clock.Now()}
	if promotions > f.expected { // when is not known
		for _, shard := range f.changed(shards) {
			unplanned = append(unplanned, history.Fault{Span: since, Kind: Unplanned, Names: t.namesOn(shard), Servers: serversOf(shard)})
			t.notePromotion(since.From, shard, shard.Primary, true)
		}
	}
	for _, i := range f.rivalled {
		t.Lapses[i].OldPrimaryUntil = since.To
	}
	*f = failovers{settledAt: since.To, shards: shards, expected: promotions}
	return unplanned, nil
}
