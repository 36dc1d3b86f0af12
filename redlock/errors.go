package redlock

import (
	"errors"
	"fmt"

	"github.com/goredlock/go-redlock/internal/errs"
	"github.com/goredlock/go-redlock/quorum"
)

// Test for these with [errors.Is]. One error can match several.
var (
	// ErrNotAcquired matches every failure to acquire a lock. The same error
	// also matches its reason, and the context's error if that ended the wait.
	// To learn whether Do's function ran, use [Started].
	ErrNotAcquired = errs.ErrNotAcquired
	// ErrTaken is the reason when another holds the lock.
	ErrTaken = errs.ErrTaken
	// ErrNoQuorum is the reason when too few nodes could vote.
	ErrNoQuorum = errs.ErrNoQuorum
	// ErrTooManyWaiters is the reason when the line is full: see [WithMaxWaiters].
	ErrTooManyWaiters = errs.ErrTooManyWaiters
	// ErrClosed is the reason after [Client.Shutdown] or [Client.Close].
	ErrClosed = errs.ErrClosed
	// ErrDeadlock is the reason when a call would wait for a lock that its own
	// context runs under: see [WithReentry].
	ErrDeadlock = errors.New("the caller already holds it")
	// ErrInvalid is the reason when an argument is wrong. Nothing was sent.
	ErrInvalid = errs.ErrInvalid

	// ErrLost matches the cause of a lock's context when the lock ends in any way
	// but by Unlock or Detach. The lock's methods return it from then on.
	ErrLost = errs.ErrLost
	// ErrMaxHold matches, beside ErrLost, when [WithMaxHold] ended the lock.
	ErrMaxHold = errs.ErrMaxHold
	// ErrForced matches, beside ErrLost, when [Client.ForceRelease] ended the lock
	// and a renewal found that out.
	ErrForced = errs.ErrForced
	// ErrDetached is the cause of a lock's context after [Lock.Detach].
	ErrDetached = errs.ErrDetached
	// ErrUnconfirmed is returned when no majority answered a release. After
	// [Lock.Unlock] the lock is no longer renewed, and is free within its TTL.
	ErrUnconfirmed = errs.ErrUnconfirmed
)

// QuorumError gives each node's outcome in the round behind an error. Find it
// with [errors.As].
type QuorumError = quorum.Error

// NodeOutcome is one node's part of a [QuorumError].
type NodeOutcome = quorum.Outcome

func usageError(problem error) error { return fmt.Errorf("redlock: %w: %w", ErrInvalid, problem) }
