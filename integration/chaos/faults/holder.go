package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/internal/testbed"
)

func (t *Target) strikeHolder(ctx context.Context, kind schedule.Kind, in *Injected) error {
	hold, err := t.awaitHolder(ctx)
	if err != nil {
		return err
	}
	row := hold.Client.Worker
	victim := t.Workers[row]
	in.From, in.Target, in.Workers = t.Clock.Now(), fmt.Sprintf("worker %d in %s", row, hold.ID), []int{row}
	if kind == schedule.StopHolder {
		in.Heal = victim.Continue
		return victim.Stop()
	}
	victim.Kill()
	in.Heal = func() error {
		successor, err := t.StartWorker(ctx, row, nil)
		if err == nil {
			t.Workers[row] = successor
		}
		return err
	}
	return nil
}

// awaitHolder returns a long hold that has just got its token.
func (t *Target) awaitHolder(ctx context.Context) (history.Hold, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience+t.pause(), errors.New("nobody holds the long lock"))
	defer cancel()
	for mark := t.Recorder.Mark(); ; {
		held := t.Recorder.Since(mark, func(h *history.Hold) bool {
			return h.Workload == workload.Long && h.Ready != 0 && h.Ended == 0
		})
		if len(held) > 0 {
			return held[0], nil
		}
		if err := testbed.Sleep(ctx, 20*time.Millisecond); err != nil {
			return history.Hold{}, err
		}
	}
}
