//go:build unix && !linux

package main

import (
	"os"
	"syscall"
)

// adopt leaves it to the guard to kill the command, and to init to reap its orphans.
func adopt(*syscall.SysProcAttr) error { return nil }

func ownExecutable() (string, error) { return os.Executable() }
