package engine

import (
	"context"
	"errors"
	"fmt"
	"strconv"
)

// Package redlock exports and documents these.
var (
	ErrNotAcquired    = errors.New("redlock: lock not acquired")
	ErrTaken          = errors.New("held by another")
	ErrNoQuorum       = errors.New("no quorum")
	ErrTooManyWaiters = errors.New("too many waiters")
	ErrClosed         = errors.New("client closed")
	ErrInvalid        = errors.New("invalid argument")
	ErrLost           = errors.New("redlock: lock lost")
	ErrMaxHold        = errors.New("maximum hold reached")
	ErrForced         = errors.New("released by force")
	ErrDetached       = errors.New("redlock: lock handed over")
	ErrUnconfirmed    = errors.New("redlock: release unconfirmed")
)

var (
	errExpired   = errors.New("its validity ran out")
	errGone      = errors.New("a majority no longer has it")
	errRestarted = errors.New("yes, but it has restarted since the last renewal")
	errTooLate   = fmt.Errorf("%w: the majority answered too late", ErrNoQuorum)
)

// NotAcquired wraps the reason for which a lock was not acquired.
func NotAcquired(names []string, reason error) error {
	return fmt.Errorf("%w: %s: %w", ErrNotAcquired, quote(names), reason)
}

// Refuse wraps what is wrong with the arguments of a call for a lock.
func Refuse(problem error) error {
	return fmt.Errorf("%w: %w: %w", ErrNotAcquired, ErrInvalid, problem)
}

func quote(names []string) string {
	if len(names) == 1 {
		return strconv.Quote(names[0])
	}
	return fmt.Sprintf("%q", names)
}

// withContextError adds ctx's error to err, if it has one.
func withContextError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return err
}
