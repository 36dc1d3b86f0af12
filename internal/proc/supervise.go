package proc

import (
	"context"
	"os"
	"syscall"
	"time"

	"github.com/goredlock/go-redlock/clock"
)

const (
	// pollEvery bounds a sleep, as timers stand still while the host is suspended,
	// and as nothing announces the end of a process group.
	pollEvery = 100 * time.Millisecond
	// dieWithin is how long killed processes that are not our children get to vanish.
	dieWithin = time.Second
)

func hasPassed(deadline time.Time) bool { return clock.Left(time.Now(), deadline) <= 0 }

// processGroup is a running command and the processes that it has started.
type processGroup interface {
	empty() bool
	forward(os.Signal)
	// setDeadline says when the group is to be killed if we are unable to do it.
	setDeadline(time.Time)
	terminate()
	kill()
}

// supervisor sees to it that no process of a group outlives the lock.
type supervisor struct {
	Config
	lock   Lock
	group  processGroup
	margin time.Duration // how long before the end of validity SIGKILL is due: timers run late
	// deadline is when the group must be killed, unless the lock is renewed. The group knows it too.
	deadline time.Time

	killAt   time.Time // set with SIGTERM
	killed   bool
	cutShort bool // for the lock's sake
}

func newSupervisor(lock Lock, config Config) *supervisor {
	margin := min(config.LongestValidity/20, 250*time.Millisecond)
	return &supervisor{Config: config, lock: lock, margin: margin, deadline: lock.Until().Add(-margin)}
}

// run returns once the group is empty.
func (s *supervisor) run(group processGroup, exited <-chan Exit) (Exit, error) {
	s.group = group
	var end *Exit
	var interrupt os.Signal
	var toldOfLeftovers bool
	loss := s.lock.Context().Done()
	for end == nil || !s.over() {
		switch {
		case end == nil:
		case interrupt != nil && s.Drains:
			if interrupt != syscall.SIGTERM { // a shell's background jobs ignore SIGINT
				group.terminate()
				interrupt = syscall.SIGTERM
			}
		case interrupt != nil || end.Signal != nil:
			s.stop(s.Grace) // what is left of a command that was cut short gets only its grace
		}
		pause := min(s.enforce(), pollEvery, s.margin) // the group must soon hear of a renewal, however short the TTL
		select {
		case e := <-exited:
			end = &e
		case sig := <-s.Signals:
			group.forward(sig)
			interrupt = sig
		case <-loss:
			loss = nil
		case <-time.After(pause):
			if end != nil && s.killAt.IsZero() && !toldOfLeftovers && !group.empty() {
				s.Note("the command has ended; holding the lock for the processes that it left")
				toldOfLeftovers = true
			}
		}
	}
	err := context.Cause(s.lock.Context())
	if err == nil && (s.cutShort || hasPassed(s.deadline)) { // the guard may have killed it while we were stopped
		err = ErrNotRenewed
	}
	return *end, err
}

func (s *supervisor) over() bool {
	return s.group.empty() || (s.killed && time.Since(s.killAt) > dieWithin)
}

// enforce sends the signal that is due, if any, and returns the time until the next.
func (s *supervisor) enforce() time.Duration {
	// The lock's context ends too late for a graceful stop, so Until is watched too.
	until, cause := s.lock.Until(), context.Cause(s.lock.Context())
	if cause == nil {
		s.moveDeadline(until.Add(-s.margin))
	}
	// A renewal is due when two thirds are left, and must come before SIGTERM.
	grace, left := min(s.Grace, s.LongestValidity/2), clock.Left(time.Now(), s.deadline)
	next := left - grace
	if !s.cutShort && (cause != nil || next <= 0) {
		s.cutShort = true
		s.stop(min(grace, left))
	}
	if s.killAt.IsZero() {
		return next
	}
	if left = clock.Left(time.Now(), s.killAt); left > 0 {
		return left
	}
	s.group.kill()
	s.killed = true
	return pollEvery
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
func (s *supervisor) stop(grace time.Duration) {
	killAt, first := time.Now().Add(grace), s.killAt.IsZero()
	if first || killAt.Before(s.killAt) {
		s.killAt = killAt
	}
	if first {
		s.group.terminate()
	}
}
