//go:build unix

package proc

import (
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal is our controlling terminal, which only one process group at a time can
// read. Without one, every query of it fails, and so nothing is lent.
type terminal struct {
	fd  int
	own int // our process group

	mu   sync.Mutex
	lent bool
}

func openTerminal() *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		fd = -1
	}
	own, _ := unix.Getpgid(0) // cannot fail for the caller
	return &terminal{fd: fd, own: own}
}

func (t *terminal) foreground() int {
	id, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	if err != nil {
		return -1
	}
	return id
}

// offer starts the command in the foreground, unless we are part of a pipeline,
// whose pager may need the terminal. The command then gets it when it asks.
func (t *terminal) offer(attr *syscall.SysProcAttr) {
	if t.foreground() == t.own && term.IsTerminal(unix.Stdin) && term.IsTerminal(unix.Stdout) {
		attr.Foreground, attr.Ctty, t.lent = true, t.fd, true
	}
}

// lend reports whether the group has the terminal now.
func (t *terminal) lend(group int) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.foreground() == t.own {
		err := unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group)
		t.lent = t.lent || err == nil
	}
	return t.foreground() == group
}

// takeBack undoes lend and offer. The group is 0 if the command failed to start.
func (t *terminal) takeBack(group int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// A live group other than the command's is the shell, which has taken over.
	holder := t.foreground()
	if t.lent && holder > 0 && (holder == group || syscall.Kill(-holder, 0) != nil) {
		_ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, t.own) // fails only after a hang-up
		_ = syscall.Kill(0, syscall.SIGCONT)                     // for a pager that read meanwhile
	}
	t.lent = false
}

// controlJob does for the group what a shell does for a job, until we exit.
func (g *group) controlJob(signals <-chan os.Signal, stops <-chan syscall.Signal, note func(string)) {
	const noSuspend = "not suspending, as the lock would be lost"
	var retry <-chan time.Time
	lend := func() {
		retry = nil
		if g.terminal.lend(g.Group) {
			g.signalCommand(syscall.SIGCONT)
		} else {
			retry = time.After(pollEvery) // we are in the background, and fg does not tell us
		}
	}
	for {
		select {
		case sig := <-signals:
			switch sig {
			case syscall.SIGTSTP:
				note(noSuspend)
			case syscall.SIGTTIN: // another part of our pipeline wants the terminal
				g.terminal.takeBack(g.Group)
			case syscall.SIGPIPE:
			default:
				g.signalCommand(sig.(syscall.Signal))
			}
		case sig := <-stops:
			switch sig {
			case syscall.SIGTSTP:
				note(noSuspend)
				g.signalCommand(syscall.SIGCONT)
			case syscall.SIGTTIN, syscall.SIGTTOU:
				lend()
			default: // SIGSTOP is deliberate, and harmless while we renew
			}
		case <-retry:
			lend()
		}
	}
}
