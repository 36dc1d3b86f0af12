//go:build unix && !linux

package proc

import (
	"os"
	"syscall"
)

// adopt leaves it to the guard to kill the command, and to init to reap its orphans.
func adopt(*syscall.SysProcAttr) error { return nil }

func ownExecutable() (string, error) { return os.Executable() }

// otherGroups finds none, as there is no /proc to search.
func (tree) otherGroups() []int { return nil }
