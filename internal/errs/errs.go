// Package errs has the errors that the whole core returns. Package redlock exports and
// documents them.
package errs

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strconv"
)

// See package redlock.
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

// ErrStrayBrace is the reason when a Cluster refuses a name's keys for being in several slots.
var ErrStrayBrace = fmt.Errorf("%w: on a Cluster, a name or key prefix may have a brace only if it has a hash tag such as {a}", ErrInvalid)

// About returns an error that matches both kind and reason, and names the lock.
func About(kind error, names []string, reason error) error {
	return fmt.Errorf("%w: %s: %w", kind, Quote(names), reason)
}

// Refuse returns the error of a call for a lock whose arguments have a problem.
func Refuse(problem error) error {
	return fmt.Errorf("%w: %w: %w", ErrNotAcquired, ErrInvalid, problem)
}

// Quote returns a lock's names as they appear in errors.
func Quote(names []string) string {
	if len(names) == 1 {
		return strconv.Quote(names[0])
	}
	return fmt.Sprintf("%q", names)
}

// WithContext adds ctx's error to err, if it has one.
func WithContext(ctx context.Context, err error) error {
	if ctx.Err() != nil && !errors.Is(err, ctx.Err()) {
		return fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return err
}

// OfUser returns the error of a user's function, in a form that is safe to look at. A nil pointer
// that was returned as an error is not nil, and most types' methods would panic on it.
func OfUser(err error) error {
	if v := reflect.ValueOf(err); v.Kind() == reflect.Pointer && v.IsNil() {
		return fmt.Errorf("the function returned a nil %T, which as an error is not nil", err)
	}
	return err
}
