package redlockprom

import (
	"context"
	"errors"

	"github.com/goredlock/go-redlock/redlock"
)

// outcomes has every value that the label "outcome" takes for one kind of event.
type outcomes struct {
	success   string
	causes    []cause // the first that matches counts
	otherwise string
}

type cause struct {
	err     error
	outcome string
}

var (
	// The context's errors come last, as a wait that timed out also matches its reason.
	waitOutcomes = outcomes{success: "acquired", otherwise: "failed", causes: []cause{
		{redlock.ErrClosed, "closed"},
		{redlock.ErrTooManyWaiters, "too_many_waiters"},
		{redlock.ErrLost, "lost"},
		{redlock.ErrTaken, "taken"},
		{redlock.ErrNoQuorum, "no_quorum"},
		{context.Canceled, "canceled"},
		{context.DeadlineExceeded, "canceled"},
	}}
	holdOutcomes = outcomes{success: "released", otherwise: "lost", causes: []cause{
		{redlock.ErrMaxHold, "max_hold"},
		{redlock.ErrForced, "forced"},
		{redlock.ErrClosed, "closed"},
	}}
	plainOutcomes = outcomes{success: "ok", otherwise: "failed"}
)

func (o outcomes) of(err error) string {
	if err == nil {
		return o.success
	}
	for _, c := range o.causes {
		if errors.Is(err, c.err) {
			return c.outcome
		}
	}
	return o.otherwise
}

func (o outcomes) failures() []string {
	all := []string{o.otherwise}
	for _, c := range o.causes {
		all = append(all, c.outcome)
	}
	return all
}
