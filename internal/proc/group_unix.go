//go:build unix

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// group is a command in a process group of its own, with the rest of its tree.
type group struct {
	tree
	*guard
	terminal  *terminal
	lastAlive int // the group that empty last found
	exited    chan Exit
}

// startGroup starts a command that must be dead by the deadline, unless setDeadline moves that.
func startGroup(cmd *exec.Cmd, deadline time.Time, note func(string)) (_ *group, err error) {
	g := &group{tree: newTree(), terminal: openTerminal(), exited: make(chan Exit, 1)}
	g.guard, err = startGuard(g.tree, deadline)
	if err != nil {
		return nil, fmt.Errorf("starting the guard process: %w", err)
	}
	if err := g.start(cmd, deadline, note); err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *group) start(cmd *exec.Cmd, deadline time.Time, note func(string)) error {
	cmd.Env, cmd.SysProcAttr = append(cmd.Environ(), g.Mark), &syscall.SysProcAttr{Setpgid: true}
	g.terminal.offer(cmd.SysProcAttr)
	if err := adopt(cmd.SysProcAttr); err != nil {
		return err
	}

	// Caught and not ignored, which the command would inherit. While we are
	// suspended nobody renews the lock, and the guard would kill the command.
	others := make(chan os.Signal, 8)
	signal.Notify(others, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGPIPE)

	if hasPassed(deadline) { // until now, Ctrl-Z could suspend us
		return ErrNotRenewed
	}

	started, stops := make(chan error), make(chan syscall.Signal, 1)
	go func() {
		// Linux kills the command when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		if err == nil {
			g.Group, g.lastAlive = cmd.Process.Pid, cmd.Process.Pid
			g.setGroup(g.Group)
			_ = cmd.Process.Release() // reap does the waiting
		}
		// Lets us write to the terminal, and take it back, from the background.
		signal.Ignore(syscall.SIGTTOU)
		if err != nil {
			started <- StartError{err}
			return
		}
		started <- nil
		go g.controlJob(others, stops, note)
		g.reap(stops)
	}()
	return <-started
}

// reap waits for every child, as orphans that we adopted would stay in the group as
// zombies. os.Process can do neither that, nor tell of a stop.
func (g *group) reap(stops chan<- syscall.Signal) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WUNTRACED, nil)
		switch {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return // no child is left
		case pid != g.Group:
		case status.Stopped():
			stops <- status.StopSignal()
		case status.Signaled():
			g.terminal.takeBack(g.Group)
			g.exited <- Exit{SignalCode(status.Signal()), status.Signal()}
		case status.Exited():
			g.terminal.takeBack(g.Group)
			g.exited <- Exit{Code: status.ExitStatus()}
		}
	}
}

// empty searches only when the group that it last found has ended, as a search is costly.
func (g *group) empty() bool {
	if !gone(g.lastAlive) || !gone(g.Group) {
		return false
	}
	for range 2 { // a search misses a process whose parent forks it and ends meanwhile
		if others := g.otherGroups(); len(others) > 0 {
			g.lastAlive = others[0]
			return false
		}
	}
	g.lastAlive = g.Group
	return true
}

func gone(group int) bool { return errors.Is(syscall.Kill(-group, 0), syscall.ESRCH) }

// forward also wakes the tree, as a stopped process does not act on a signal.
func (g *group) forward(sig os.Signal) { g.signal(sig.(syscall.Signal), syscall.SIGCONT) }

func (g *group) terminate() { g.forward(syscall.SIGTERM) }

func (g *group) kill() { g.signal(syscall.SIGKILL) }

// signalCommand is for the signals that ask nobody to end. They go to the command's own group only.
func (g *group) signalCommand(sig syscall.Signal) { _ = syscall.Kill(-g.Group, sig) }

func (g *group) close() {
	if g.Group != 0 && !g.empty() { // as after a panic: the release comes next
		g.kill()
	}
	g.terminal.takeBack(g.Group)
	g.dismiss()
}
