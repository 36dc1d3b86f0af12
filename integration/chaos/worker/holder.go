package worker

import (
	"context"
	"errors"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
	"github.com/goredlock/go-redlock/integration/chaos/workload"
	"github.com/goredlock/go-redlock/redlock"
)

const (
	// turn is the sleep between two looks at a lease.
	turn = 10 * time.Millisecond
	// graceTurns is how many further looks must find a context live before an
	// earlier one counts. A process that has just been stopped or starved may look
	// before the library's timer has run, but cannot sleep this often without it.
	graceTurns = 4
	writeEvery = 10 // turns
)

// holder takes one hold from its grant to its end.
type holder struct {
	*worker
	grant workload.Grant
	hold  history.Hold
	done  <-chan struct{}
	looks []history.Time // those that found the context live
}

func (h *holder) run(ctx context.Context, work time.Duration) error {
	// Taken once, as each call to Done reads the clock and would hide a late timer.
	h.done = h.grant.Context().Done()
	if _, err := h.look(); err != nil {
		return err
	}
	err := h.fence()
	if err == nil {
		err = h.work(ctx, int(work/turn))
	} else if h.grant.Context().Err() != nil {
		err = nil // lost before it had a token
	}
	if err != nil {
		return err
	}
	return h.end()
}

func (h *holder) fence() (err error) {
	if h.grant.Token != 0 {
		h.hold.Token, h.hold.Fence = h.grant.Token, history.Span{From: h.hold.Called, To: h.hold.Granted}
		return nil
	}
	h.hold.Fence.From = h.Clock.Now()
	h.hold.Token, err = h.grant.Fence(h.grant.Context())
	h.hold.Fence.To = h.Clock.Now()
	return err
}

// work is counted in turns, so that a holder which was stopped has some left.
func (h *holder) work(ctx context.Context, turns int) error {
	if err := h.report(&h.hold); err != nil {
		return err
	}
	for i := 0; i < turns && ctx.Err() == nil; i++ {
		if i%writeEvery == 0 {
			if err := h.write(); err != nil {
				return err
			}
		}
		time.Sleep(turn)
		live, err := h.look()
		if err != nil {
			return err
		}
		if !live {
			break
		}
	}
	// Even after a loss: it stands for a write that was already on its way.
	return h.write()
}

func (h *holder) write() error {
	if h.grant.Shared {
		return nil
	}
	return h.env.Resource.Write(h.hold)
}

// look notes what the lease promises, and reports whether its context is live.
func (h *holder) look() (bool, error) {
	now, until := h.Clock.Now(), h.Clock.At(h.grant.Until())
	select {
	case <-h.done:
		return false, nil
	default:
	}
	if h.looks = append(h.looks, now); len(h.looks) > graceTurns {
		h.hold.Live = h.looks[len(h.looks)-1-graceTurns]
	}
	if until <= h.hold.Until {
		return true, nil
	}
	h.hold.Until = until
	return true, h.report(&h.hold)
}

func (h *holder) end() error {
	h.hold.Ended, h.hold.Lost = h.Clock.Now(), h.grant.Context().Err() != nil
	if err := h.report(&h.hold); err != nil {
		return err
	}
	var err error
	if h.grant.Pass != nil && !h.hold.Lost {
		err = h.grant.Pass(h.hold.ID)
	} else {
		err = h.grant.Unlock(context.Background())
	}
	if errors.Is(err, redlock.ErrLost) || errors.Is(err, redlock.ErrUnconfirmed) {
		return nil
	}
	return err
}
