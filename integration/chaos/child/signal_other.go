//go:build !unix

package child

import (
	"errors"
	"os"
	"os/exec"
)

func ownGroup(*exec.Cmd) {}

// Stop fails, as it needs SIGSTOP.
func Stop(*os.Process) error { return errors.ErrUnsupported }

// Continue fails, as it needs SIGCONT.
func Continue(*os.Process) error { return errors.ErrUnsupported }
