package engine

import (
	"errors"
	"fmt"
)

// Package redlock exports and documents these.
var (
	ErrNotAcquired    = errors.New("redlock: lock not acquired")
	ErrTaken          = errors.New("held by another")
	ErrNoQuorum       = errors.New("no quorum")
	ErrTooManyWaiters = errors.New("too many waiters")
	ErrClosed         = errors.New("client closed")
	ErrLost           = errors.New("redlock: lock lost")
	ErrMaxHold        = errors.New("maximum hold reached")
	ErrUnconfirmed    = errors.New("redlock: release unconfirmed")
)

var errExpired = errors.New("its validity ran out")

// NotAcquired wraps the reason for which a lock was not acquired.
func NotAcquired(name string, reason error) error {
	return fmt.Errorf("%w: %q: %w", ErrNotAcquired, name, reason)
}
