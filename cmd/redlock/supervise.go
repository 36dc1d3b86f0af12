package main

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/goredlock/go-redlock/clock"
)

const (
	// lookEvery bounds a sleep, as timers stand still while the host is suspended,
	// and as nothing announces the end of a process group.
	lookEvery = 100 * time.Millisecond
	// dieWithin is how long killed processes that are not our children get to vanish.
	dieWithin = time.Second
)

var errCutShort = errors.New("no majority renewed it in time, so the command was stopped")

// killMargin is how long before the end of validity SIGKILL is due: timers run late.
func killMargin(longestValidity time.Duration) time.Duration {
	return min(longestValidity/20, 250*time.Millisecond)
}

func hasPassed(deadline time.Time) bool { return clock.Left(time.Now(), deadline) <= 0 }

// heldLock is what a supervisor needs of a [redlock.Lock].
type heldLock interface {
	Context() context.Context
	Until() time.Time
}

// processGroup is a running command and the processes that it has started.
type processGroup interface {
	ended() <-chan ending // of the command itself
	empty() bool
	forward(os.Signal)
	// setDeadline says when the group is to be killed if we are unable to do it.
	setDeadline(time.Time)
	terminate()
	kill()
}

// ending is how a command ended.
type ending struct {
	code     int
	bySignal bool
}

// supervisor sees to it that no process of a group outlives the lock.
type supervisor struct {
	lock          heldLock
	group         processGroup
	grace, margin time.Duration
	note          func(string)
	// deadline is when the group must be killed, unless the lock is renewed. The group knows it too.
	deadline time.Time

	killAt   time.Time // set with SIGTERM
	killed   bool
	cutShort bool // for the lock's sake
}

// run returns once the group is empty: nil if the command succeeded under the lock.
func (s *supervisor) run(signals <-chan os.Signal) error {
	var end *ending
	var interrupted, toldOfRest bool
	loss := s.lock.Context().Done()
	for end == nil || !s.over() {
		if end != nil && (end.bySignal || interrupted) {
			s.stop() // what is left of an interrupted command is not worth waiting for
		}
		select {
		case e := <-s.group.ended():
			end = &e
		case sig := <-signals:
			s.group.forward(sig)
			interrupted = true
		case <-loss:
			loss = nil
		case <-time.After(min(s.enforce(), s.margin)): // the group must soon hear of a renewal, however short the TTL
			if end != nil && s.killAt.IsZero() && !toldOfRest && !s.group.empty() {
				s.note("the command has ended; holding the lock for the processes that it left")
				toldOfRest = true
			}
		}
	}
	switch {
	case s.lock.Context().Err() != nil:
		return context.Cause(s.lock.Context())
	case s.cutShort, hasPassed(s.deadline): // the guard may have killed it while we were stopped
		return errCutShort
	case end.code != 0:
		return &exitError{code: end.code}
	default:
		return nil
	}
}

func (s *supervisor) over() bool {
	return s.group.empty() || (s.killed && time.Since(s.killAt) > dieWithin)
}

// enforce sends the signal that is due, if any, and returns when to look again.
func (s *supervisor) enforce() time.Duration {
	// The lock's context ends too late for a graceful stop, so Until is watched too.
	until, cause := s.lock.Until(), context.Cause(s.lock.Context())
	if cause == nil {
		s.moveDeadline(until.Add(-s.margin))
	}
	left := clock.Left(time.Now(), s.deadline) - s.grace
	if s.killAt.IsZero() {
		if cause == nil && left > 0 {
			return min(left, lookEvery)
		}
		s.cutShort = true
		s.stop()
	}
	if left = clock.Left(time.Now(), s.killAt); left > 0 {
		return min(left, lookEvery)
	}
	s.group.kill()
	s.killed = true
	return lookEvery
}

// moveDeadline keeps a deadline that passed before the group heard of the next, as the
// guard may have acted on it.
func (s *supervisor) moveDeadline(next time.Time) {
	if next.Equal(s.deadline) || hasPassed(s.deadline) {
		return
	}
	s.group.setDeadline(next)
	if !hasPassed(s.deadline) {
		s.deadline = next
	}
}

// stop is final: a renewal that succeeds later cannot take SIGTERM back.
func (s *supervisor) stop() {
	if !s.killAt.IsZero() {
		return
	}
	now := time.Now()
	s.killAt = now.Add(min(s.grace, clock.Left(now, s.deadline)))
	s.group.terminate()
}
