// Package proc runs a command so that neither it nor the processes that it starts outlive a lock.
//
// [Run] takes over the calling process's signals, terminal and children, so it is for a
// program that calls it once and then exits.
package proc

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// ErrNotRenewed means that the command was stopped because its lock was about to run out.
var ErrNotRenewed = errors.New("no majority renewed it in time, so the command was stopped")

// StartError is the error of [exec.Cmd.Start].
type StartError struct{ error }

func (e StartError) Unwrap() error { return e.error }

// Lock is what the command runs under.
type Lock interface {
	Context() context.Context
	Until() time.Time
}

// Config says how a command is stopped.
type Config struct {
	// Grace is the time from SIGTERM to SIGKILL, as far as the lock's validity allows.
	Grace time.Duration
	// Drains has it wait without limit for the processes that a signal to us has told to end.
	Drains          bool
	LongestValidity time.Duration    // the most that one renewal can make the lock last
	Signals         <-chan os.Signal // those of StopSignals that arrive, to pass on
	Note            func(string)     // tells the user something, and must not block
}

// Run starts cmd, and returns how it ended, once all of its processes have ended. The error
// is a [StartError], [ErrNotRenewed], the cause of the end of the lock's context, or one of the system.
func Run(cmd *exec.Cmd, lock Lock, config Config) (Exit, error) {
	if err := context.Cause(lock.Context()); err != nil {
		return Exit{}, err
	}
	s := newSupervisor(lock, config)
	g, err := startGroup(cmd, s.deadline, config.Note)
	if err != nil {
		return Exit{}, err
	}
	defer g.close()
	return s.run(g, g.exited)
}

// StopSignals returns the signals that ask a program to end. One that is ignored, as under
// nohup, stays so for us and for the command.
func StopSignals() []os.Signal {
	return slices.DeleteFunc([]os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}, signal.Ignored)
}

// SignalCode is a shell's exit code for a process that sig ended.
func SignalCode(sig os.Signal) int { return 128 + int(sig.(syscall.Signal)) }

// Exit is how a command ended.
type Exit struct {
	Code   int       // as a shell gives it
	Signal os.Signal // nil unless one ended it
}

// EndBy ends this process by a signal that asks a program to end, as its parent can tell that from
// an exit code. It returns if sig is any other, or does not end it, as with process 1.
func EndBy(sig os.Signal) {
	self, err := os.FindProcess(os.Getpid())
	if err != nil || sig == syscall.SIGQUIT || !slices.Contains(StopSignals(), sig) { // Go answers SIGQUIT with a dump
		return
	}
	signal.Reset(sig)
	if os.Getpid() != 1 && self.Signal(sig) == nil {
		time.Sleep(dieWithin)
	}
}
