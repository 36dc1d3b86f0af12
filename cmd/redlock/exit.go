package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"github.com/goredlock/go-redlock/redlock"
)

// The exit codes, after flock(1), sysexits(3) and the shell. They stay for good.
const (
	exitRefused   = 1 // run: the lock is taken; release: nothing was released; jobs: one is overdue; rerun: no such run
	exitUsage     = 64
	exitNoQuorum  = 69
	exitSystem    = 71
	exitLost      = 75
	exitUnsafe    = 78
	exitCannotRun = 126
	exitNotFound  = 127
)

// exitError ends the program with a code. Without a reason it prints nothing.
type exitError struct {
	code   int
	reason error
	signal os.Signal // by which to end, if that can be done
}

func (e *exitError) Error() string {
	if e.reason == nil {
		return fmt.Sprintf("exit code %d", e.code)
	}
	return e.reason.Error()
}

func exitf(code int, format string, args ...any) error {
	return &exitError{code: code, reason: fmt.Errorf(format, args...)}
}

func usagef(format string, args ...any) error { return exitf(exitUsage, format, args...) }

var credentials = regexp.MustCompile(`".*@`)

// exitFor gives an error its code. parsed says whether cobra had accepted the command line.
func exitFor(err error, parsed bool) *exitError {
	exit, decided := errors.AsType[*exitError](err)
	switch {
	case errors.Is(err, redlock.ErrLost): // outranks the code of a command that was cut short
		return &exitError{code: exitLost, reason: err}
	case decided:
		return exit
	case !parsed: // cobra's errors quote arguments
		return &exitError{code: exitUsage, reason: errors.New(credentials.ReplaceAllString(err.Error(), `"***@`))}
	case errors.Is(err, redlock.ErrInvalid):
		return &exitError{code: exitUsage, reason: err}
	case errors.Is(err, redlock.ErrNoQuorum), errors.Is(err, redlock.ErrUnconfirmed):
		return &exitError{code: exitNoQuorum, reason: err}
	default:
		return &exitError{code: exitSystem, reason: err}
	}
}

func cannotRun(name string, err error) error {
	for errors.Unwrap(err) != nil { // the wrappers repeat the name
		err = errors.Unwrap(err)
	}
	code, hint := exitCannotRun, ""
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		code = exitNotFound
		if strings.Contains(name, " ") {
			hint = " (no shell is involved: write -- sh -c 'COMMAND')"
		}
	case errors.Is(err, syscall.ENOEXEC):
		hint = " (a script needs a #! line)"
	}
	return exitf(code, "cannot run %s: %v%s", quoteArg(name), err, hint)
}
