package main

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// adopt makes the command die with us, even if the guard does too, and makes its
// orphans our children: in a container, process 1 may never reap them.
func adopt(attr *syscall.SysProcAttr) error {
	attr.Pdeathsig = syscall.SIGKILL
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// ownExecutable is right even if an upgrade replaced the file while we waited.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }
