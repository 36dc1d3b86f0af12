package worker

import (
	"context"
	"time"

	"github.com/goredlock/go-redlock/integration/chaos/history"
)

const (
	// turn is the sleep between two looks at a lock.
	turn = 10 * time.Millisecond
	// graceTurns is how many further looks must find a channel open before an
	// earlier one counts. A process that has just been stopped or starved may look
	// before the library's timer has run, but cannot sleep this often without it.
	graceTurns = 4
	writeEvery = 10 // turns
)

// plan is how a hold is to be spent.
type plan struct {
	beforeToken, work time.Duration
	noToken           bool
}

// holder takes one hold from its grant to its end.
type holder struct {
	*worker
	grant *Grant
	plan  plan
	hold  history.Hold
	// asksErr makes it learn of a loss from Err, which must be right at once. The others
	// watch a channel that they took at the start, which shows a timer that is late.
	asksErr bool
	done    <-chan struct{}
	looks   []history.Time // those that found the channel open
}

func (h *holder) run(ctx context.Context) error {
	if h.grant.Context == nil {
		h.hold.Admission, h.hold.Ready, h.hold.Ended, h.hold.Until = true, h.hold.Granted, h.hold.Granted, h.hold.Granted+h.hold.TTL
		return h.reportHold()
	}
	h.done, h.hold.FirstUntil = h.grant.Context.Done(), h.Clock.At(h.grant.Until())
	live, err := h.look()
	if live && err == nil {
		live, err = h.work(ctx, h.plan.beforeToken)
	}
	if live && err == nil {
		live, err = h.fence(ctx)
	}
	if live && err == nil {
		_, err = h.work(ctx, max(h.plan.work, turn))
	}
	if err == nil {
		err = h.write() // even after a loss: it stands for a write that was already on its way
	}
	if err != nil {
		return err
	}
	return h.end()
}

// fence reports whether the hold is ready for its work.
func (h *holder) fence(ctx context.Context) (ready bool, _ error) {
	switch {
	case h.grant.Token != 0:
		h.hold.Token, h.hold.Fence = h.grant.Token, history.Span{From: h.hold.Called, To: h.hold.Granted}
	case h.grant.Fence != nil && !h.plan.noToken:
		from := h.Clock.Now()
		token, err := h.grant.Fence(ctx)
		if err != nil && (ctx.Err() != nil || h.grant.Context.Err() != nil) {
			return false, nil
		} else if err != nil {
			return false, err
		}
		h.hold.Token, h.hold.Fence = token, history.Span{From: from, To: h.Clock.Now()}
	}
	h.hold.Ready = h.Clock.Now()
	return true, h.reportHold()
}

// work is counted in turns, so that a holder which was stopped has some left.
func (h *holder) work(ctx context.Context, d time.Duration) (live bool, err error) {
	live = true
	for i := 0; i < int(d/turn) && live && err == nil && ctx.Err() == nil; i++ {
		if i%writeEvery == 0 && d >= 2*turn { // the shortest holds write only at their end
			if err := h.write(); err != nil {
				return false, err
			}
		}
		time.Sleep(turn)
		live, err = h.look()
	}
	return live, err
}

func (h *holder) write() error {
	if h.grant.Shared || h.hold.Token == 0 {
		return nil
	}
	return h.resource.Write(h.hold)
}

// look notes what the lock promises, and reports whether its context is live.
func (h *holder) look() (bool, error) {
	before, until := h.Clock.Now(), h.Clock.At(h.grant.Until())
	h.hold.Ahead = max(h.hold.Ahead, until-h.Clock.Now())
	if !h.isLive(before) {
		return false, nil
	}
	if until <= h.hold.Until {
		return true, nil
	}
	h.hold.Until = until
	return true, h.reportHold()
}

func (h *holder) isLive(now history.Time) bool {
	if h.asksErr {
		live := h.grant.Context.Err() == nil
		if live {
			h.hold.Live = now
		}
		return live
	}
	select {
	case <-h.done:
		return false
	default:
	}
	if h.looks = append(h.looks, now); len(h.looks) > graceTurns {
		h.hold.Live = h.looks[len(h.looks)-1-graceTurns]
	}
	return true
}

// end goes on looking while the lock is given up, as its context must end before anyone can succeed it.
func (h *holder) end() error {
	h.hold.Ended = h.Clock.Now()
	if h.grant.Context.Err() != nil {
		h.hold.Lost = context.Cause(h.grant.Context).Error()
	}
	if err := h.reportHold(); err != nil {
		return err
	}
	var recorded bool
	released := make(chan error, 1)
	go func() {
		var err error
		recorded, err = h.grant.Release(h.hold.ID)
		released <- err
	}()
	for reported := h.hold; ; {
		select {
		case err := <-released:
			h.hold.Recorded = recorded
			if err == nil && (recorded || h.hold.Live != reported.Live) {
				err = h.reportHold()
			}
			return err
		case <-time.After(turn):
			if _, err := h.look(); err != nil {
				return err
			}
		}
	}
}

func (h *holder) reportHold() error { return h.report(report{Hold: &h.hold}) }
