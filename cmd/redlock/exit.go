package main

import (
	"errors"
	"fmt"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/goredlock/go-redlock/redlock"
)

// The exit codes, after flock(1), sysexits(3) and the shell. They stay for good.
const (
	exitRefused   = 1 // run: the lock is taken; release: nothing was released; jobs: one is overdue
	exitUsage     = 64
	exitNoQuorum  = 69
	exitSystem    = 71
	exitLost      = 75
	exitUnsafe    = 78
	exitCannotRun = 126
	exitNotFound  = 127
	exitSignal    = 128 // plus the signal's number
)

// exitError ends the program with a code. Without a reason it prints nothing.
type exitError struct {
	code   int
	reason error
}

func (e *exitError) Error() string {
	if e.reason == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.reason.Error()
}

func exitf(code int, format string, args ...any) error {
	return &exitError{code, fmt.Errorf(format, args...)}
}

func usagef(format string, args ...any) error { return exitf(exitUsage, format, args...) }

// action adapts a command's work to cobra, and gives its error an exit code.
func action(work func(*cobra.Command, []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := work(cmd, args); err != nil {
			return classify(err)
		}
		return nil
	}
}

func classify(err error) *exitError {
	exit, decided := errors.AsType[*exitError](err)
	switch {
	case errors.Is(err, redlock.ErrLost): // outranks the code of a command that was cut short
		return &exitError{exitLost, err}
	case decided:
		return exit
	case errors.Is(err, redlock.ErrInvalid):
		return &exitError{exitUsage, err}
	case errors.Is(err, redlock.ErrNoQuorum), errors.Is(err, redlock.ErrUnconfirmed):
		return &exitError{exitNoQuorum, err}
	default:
		return &exitError{exitSystem, err}
	}
}

var credentials = regexp.MustCompile(`".*@`)

// exitFor takes an error without a code for one of cobra's, which quote arguments.
func exitFor(err error) *exitError {
	if exit, ok := errors.AsType[*exitError](err); ok {
		return exit
	}
	return &exitError{exitUsage, errors.New(credentials.ReplaceAllString(err.Error(), `"***@`))}
}
