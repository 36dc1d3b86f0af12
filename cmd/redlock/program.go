package main

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// program is the command to run under the lock.
type program struct {
	path string
	args []string // from its name on
}

// findProgram is called before the wait, so that a typing error costs no turn.
func findProgram(args []string) (program, error) {
	path, err := exec.LookPath(args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // the user's PATH is obeyed, as by a shell
		return program{}, cannotRun(args[0], err)
	}
	return program{path, args}, nil
}

func (p program) start(env []string, attr *syscall.SysProcAttr) (*os.Process, error) {
	cmd := exec.Cmd{
		Path: p.path, Args: p.args, Env: env, SysProcAttr: attr,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
	if err := cmd.Start(); err != nil {
		return nil, cannotRun(p.args[0], err)
	}
	return cmd.Process, nil
}

func cannotRun(name string, err error) error {
	for errors.Unwrap(err) != nil { // the wrappers repeat the name
		err = errors.Unwrap(err)
	}
	code, hint := exitCannotRun, ""
	switch {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		if code = exitNotFound; strings.Contains(name, " ") {
			hint = " (no shell is involved: write -- sh -c 'COMMAND')"
		}
	case errors.Is(err, syscall.ENOEXEC):
		hint = " (a script needs a #! line)"
	}
	return exitf(code, "cannot run %s: %v%s", echo(name), err, hint)
}
