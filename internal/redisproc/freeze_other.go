//go:build !unix

package redisproc

import (
	"errors"
	"fmt"
	"os"
)

var errNoFreeze = fmt.Errorf("redisproc: freezing a process needs SIGSTOP: %w", errors.ErrUnsupported)

func freeze(*os.Process) error { return errNoFreeze }

func thaw(*os.Process) error { return errNoFreeze }
