package chaos

import (
	"context"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/faults"
	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/nodes"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// dwell is the least time for which a lasting fault stays. It is more than a TTL.
const dwell = workload.TTL * 5 / 4

var errStalled = errors.New("the run was cut short, as work had stalled")

type run struct {
	stage
	history history.History
}

// Length says how long a run goes on.
type Length struct {
	// Time is the time after which no step begins.
	Time time.Duration
	// EveryKind finishes the first round even so.
	EveryKind bool
}

// Run plays a seed's faults. It returns the history as far as it got, even with an error.
func Run(ctx context.Context, backend nodes.Backend, seed uint64, length Length) (*history.History, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	r := &run{history: history.History{Seed: seed, Backend: backend.String(), TTL: workload.TTL}}
	if err := r.open(ctx, backend, seed, fail); err != nil {
		return &r.history, errors.Join(err, r.close())
	}
	err := r.play(ctx, length)
	if err == nil {
		err = r.finish(ctx)
	}
	r.history.Length = r.Clock.Now()
	err = errors.Join(err, r.close())
	if cause := context.Cause(ctx); !errors.Is(err, cause) {
		err = errors.Join(err, cause)
	}
	r.history.Holds, r.history.Writes = r.Recorder.Since(0), r.resource.Writes()
	return &r.history, err
}

func (r *run) play(ctx context.Context, length Length) error {
	if err := r.demand(ctx, false, workload.Names(workload.Brief)); err != nil {
		return err
	}
	for round := 0; ; round++ {
		for _, step := range schedule.Round(r.history.Seed, round) {
			if r.Clock.Now() >= length.Time && (round > 0 || !length.EveryKind) {
				return nil
			}
			if err := r.step(ctx, step); err != nil {
				return err
			}
		}
	}
}

// step injects faults, demands progress if a majority is left, heals them, and
// demands recovery.
func (r *run) step(ctx context.Context, step schedule.Step) error {
	var injected []faults.Injected
	defer func() {
		for _, in := range injected {
			if in.Heal != nil { // the run ends with it in force
				in.To = r.Clock.Now()
			}
			r.history.Faults = append(r.history.Faults, in.Fault)
		}
	}()
	var healAt time.Time
	for _, f := range step {
		in, err := r.Inject(ctx, f)
		if injected = append(injected, in); err != nil {
			return err
		}
		if in.Heal != nil {
			healAt = time.Now().Add(dwell)
		}
	}

	brief := workload.Names(workload.Brief)
	if !healAt.IsZero() {
		if step.LeavesMajority() {
			wanted := brief
			if kind := step[0].Kind; kind == schedule.StopHolder || kind == schedule.KillHolder {
				wanted = workload.Names(faults.Patience) // the victim must have a successor
			}
			if err := r.demand(ctx, false, wanted); err != nil {
				return err
			}
		}
		if err := faults.Sleep(ctx, time.Until(healAt)); err != nil {
			return err
		}
	}

	err := together(len(injected), func(i int) (err error) {
		if in := &injected[i]; in.Heal != nil {
			err = in.Heal()
			in.Heal, in.To = nil, r.Clock.Now()
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.demand(ctx, true, brief)
}

// demand waits until each of the workloads has made progress. Nothing changes
// meanwhile, so a slow machine makes a run longer, and only a stall fails it.
func (r *run) demand(ctx context.Context, healed bool, workloads []string) error {
	d := history.Demand{Span: history.Span{From: r.Clock.Now()}, Workloads: workloads, Healed: healed}
	for {
		if err := faults.Sleep(ctx, 25*time.Millisecond); err != nil {
			return err
		}
		d.To = r.Clock.Now()
		_, idle := d.Met(r.Recorder.Since(d.From))
		if len(idle) > 0 && d.To-d.From < faults.Patience {
			continue
		}
		r.history.Demands = append(r.history.Demands, d)
		if len(idle) > 0 {
			return errStalled
		}
		return nil
	}
}
