package faults

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/schedule"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
)

// Patience is how long a run waits for what should take a TTL or two.
const Patience = 20 * time.Second

func (t *Target) strikeHolder(ctx context.Context, kind schedule.Kind, in *Injected) error {
	hold, err := t.awaitHolder(ctx)
	if err != nil {
		return err
	}
	victim := t.Workers[hold.Worker]
	in.From, in.Target = t.Clock.Now(), fmt.Sprintf("worker %d in %s", hold.Worker, hold.ID)
	if kind == schedule.StopHolder {
		in.Heal = victim.Continue
		return victim.Stop()
	}
	victim.Kill()
	in.Heal = func() error {
		successor, err := victim.Successor()
		if err == nil {
			t.Workers[hold.Worker] = successor
		}
		return err
	}
	return nil
}

// awaitHolder returns a long hold that is valid and has its token.
func (t *Target) awaitHolder(ctx context.Context) (history.Hold, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, Patience, errors.New("nobody holds the long lock"))
	defer cancel()
	for {
		now := t.Clock.Now()
		for _, h := range t.Recorder.Since(now - Patience) {
			if h.Workload == workload.Long && h.Token != 0 && h.Ended == 0 && h.Until > now {
				return h, nil
			}
		}
		if err := Sleep(ctx, 20*time.Millisecond); err != nil {
			return history.Hold{}, err
		}
	}
}
