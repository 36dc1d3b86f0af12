package chaos

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/faults"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/testbed"
)

// dwell is the least time for which a lasting fault stays. It is more than most TTLs.
const dwell = workload.TTL * 5 / 4

// mostHoldsPerRound makes a long run play every fault several times.
const mostHoldsPerRound = 250_000

var errStalled = errors.New("the run was cut short, as work had stalled")

type run struct {
	stage
	plan    Plan
	history history.History
}

// Run plays a seed's faults. It returns the history as far as it got, even with an error.
func Run(ctx context.Context, p Plan) (*history.History, error) {
	ctx, fail := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer fail(nil)
	r := &run{plan: p, history: history.History{Seed: p.Seed, Backend: p.Backend.String(), Deployment: p.Setup.Name}}
	if err := r.open(ctx, p, fail); err != nil {
		return &r.history, errors.Join(err, r.close())
	}
	for i, server := range r.Servers {
		ping := func() { _ = server.Admin().Ping(ctx).Err() } // only the time that it takes matters
		watching.Go(func() {
			r.Clock.WatchForStalls(ctx, ping, func(s history.Span) { r.Recorder.RecordStall(history.Stall{Span: s, Server: true, Index: i}) })
		})
	}
	err := r.play(ctx)
	if err == nil {
		err = r.finish(ctx)
	}
	h := &r.history
	h.Length, h.Horizon, h.Lives = r.Clock.Now(), r.Horizon(), r.Lives
	err = errors.Join(err, r.close())
	if cause := context.Cause(ctx); !errors.Is(err, cause) {
		err = errors.Join(err, cause)
	}
	h.Holds, h.Writes = r.Recorder.Since(0, func(*history.Hold) bool { return true }), r.resource.Writes()
	h.Lapses, h.Cuts, h.Stalls = r.Lapses, r.Cuts, r.Recorder.Stalls()
	return h, err
}

func (r *run) play(ctx context.Context) error {
	if err := r.startWorkers(ctx); err != nil {
		return err
	}
	if err := r.settle(ctx); err != nil {
		return err
	}
	if err := r.demand(ctx, false, workload.Within(faults.Patience)); err != nil {
		return err
	}
	for round := 0; ; round++ {
		steps := r.plan.Setup.Faults.Round(r.plan.Seed, round)
		for i, step := range steps {
			if r.Clock.Now() >= r.plan.Time && r.plan.Made.Load() >= int64(r.plan.Holds) && (round > 0 || !r.plan.EveryKind) {
				return nil
			}
			if err := r.step(ctx, step); err != nil {
				return err
			}
			perRound := min(r.plan.Holds, mostHoldsPerRound)
			if err := r.workUntil(ctx, min(r.plan.Holds, perRound*round+perRound*(i+1)/len(steps))); err != nil {
				return err
			}
		}
	}
}

// workUntil lets the workers be until this run and those beside it have made so many holds. Most faults
// are followed by a grace, so without such calm a run would make very few.
func (r *run) workUntil(ctx context.Context, holds int) error {
	for r.plan.Made.Load() < int64(holds) {
		if err := testbed.Sleep(ctx, time.Second); err != nil {
			return err
		}
		if err := r.demand(ctx, false, workload.Within(workload.TTL)); err != nil {
			return err
		}
	}
	return nil
}

// step injects faults, demands progress if they allow it, heals them, and demands recovery.
func (r *run) step(ctx context.Context, step schedule.Step) error {
	var injected []faults.Injected
	err := r.suffer(ctx, step, &injected)
	for i := range slices.Backward(injected) { // servers first, so that a new worker can meet them
		if in := &injected[i]; in.Heal != nil && err == nil {
			err = in.Heal()
			in.To = r.Clock.Now()
		}
	}
	if err == nil {
		err = r.settle(ctx)
	}
	for _, in := range injected {
		if err != nil || r.Kind.Replicated() { // replication takes a while to recover
			in.To = r.Clock.Now()
		}
		r.history.Faults = append(r.history.Faults, in.Fault)
	}
	if err != nil {
		return err
	}
	return r.demand(ctx, true, workload.Within(workload.TTL))
}

func (r *run) settle(ctx context.Context) error {
	unplanned, err := r.Settle(ctx)
	r.history.Faults = append(r.history.Faults, unplanned...)
	return err
}

// suffer returns when it is time to heal.
func (r *run) suffer(ctx context.Context, step schedule.Step, injected *[]faults.Injected) error {
	for _, f := range step {
		in, err := r.Inject(ctx, f)
		*injected = append(*injected, in)
		if err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(*injected, func(in faults.Injected) bool { return in.Heal != nil }) {
		return nil
	}
	healAt := time.Now().Add(dwell)
	if r.plan.Setup.Faults.AllowsProgress(step) {
		longest := workload.TTL
		if kind := step[0].Kind; kind == schedule.StopHolder || kind == schedule.KillHolder {
			longest = 2 * workload.TTL // the victim must have a successor
		}
		if err := r.demand(ctx, false, workload.Within(longest)); err != nil {
			return err
		}
	}
	return testbed.Sleep(ctx, time.Until(healAt))
}

// demand waits until each of the workloads has made progress and, after healing, each worker too.
// Nothing changes meanwhile, so a slow machine makes a run longer, and only a stall fails it.
// Patience begins when the graces are over.
func (r *run) demand(ctx context.Context, healed bool, workloads []string) error {
	control := r.plan.Version == history.Redsync
	if control {
		workloads = slices.DeleteFunc(workloads, func(w string) bool { return !slices.Contains(workload.Plain, w) })
	}
	d, mark := history.Demand{Span: history.Span{From: r.Clock.Now()}, Of: workloads, Healed: healed}, r.Recorder.Mark()
	for _, w := range r.Workers {
		if healed {
			d.Of = append(d.Of, w.Config.Client.ID)
		}
	}
	for idle := d.Of; len(idle) > 0; {
		if err := testbed.Sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
		d.To = r.Clock.Now()
		rest := history.Demand{Span: d.Span, Of: idle}
		_, idle = rest.Met(r.Recorder.Since(mark, func(h *history.Hold) bool {
			return slices.Contains(idle, h.Workload) || slices.Contains(idle, h.Client.ID)
		}))
		if len(idle) > 0 && d.To-max(d.From, r.PausedUntil()) >= faults.Patience {
			r.history.Demands = append(r.history.Demands, d)
			if control {
				return nil // all its findings are wanted, and not only the first
			}
			return errStalled
		}
	}
	r.history.Demands = append(r.history.Demands, d)
	return nil
}
