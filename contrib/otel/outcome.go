package redlockotel

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/redlock"
)

// waitOutcome puts the reason before the context's error, as a wait that timed out
// matches both.
func waitOutcome(err error) string {
	switch {
	case err == nil:
		return "acquired"
	case errors.Is(err, redlock.ErrClosed):
		return "closed"
	case errors.Is(err, redlock.ErrTooManyWaiters):
		return "too_many_waiters"
	case errors.Is(err, redlock.ErrLost):
		return "lost"
	case errors.Is(err, redlock.ErrTaken):
		return "taken"
	case errors.Is(err, redlock.ErrNoQuorum):
		return "no_quorum"
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return "canceled"
	default:
		return "failed"
	}
}

func holdOutcome(loss error) string {
	switch {
	case loss == nil:
		return "released"
	case errors.Is(loss, redlock.ErrMaxHold):
		return "max_hold"
	case errors.Is(loss, redlock.ErrForced):
		return "forced"
	case errors.Is(loss, redlock.ErrClosed):
		return "closed"
	default:
		return "lost"
	}
}

func okOrFailed(err error) string {
	if err != nil {
		return "failed"
	}
	return "ok"
}
