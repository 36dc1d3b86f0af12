//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// ownGroup keeps Ctrl-C from the child, and has the kernel hang up on one that is
// stopped when its parent dies.
func ownGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// Stop suspends a process.
func Stop(p *os.Process) error { return p.Signal(syscall.SIGSTOP) }

// Continue resumes a stopped process.
func Continue(p *os.Process) error { return p.Signal(syscall.SIGCONT) }
