//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"
)

// group is a command in a process group of its own, with the rest of its family.
type group struct {
	id        int
	family    family
	lingering int // the group that empty last found alive
	ending    chan ending
	terminal  *terminal
	guard     *guard
}

// startGroup starts a command that must be dead by the deadline, unless setDeadline moves that.
func startGroup(p program, env []string, deadline time.Time, note func(string)) (*group, error) {
	family := newFamily()
	guard, err := startGuard(family, deadline)
	if err != nil {
		return nil, fmt.Errorf("starting the guard process: %w", err)
	}
	g := &group{ending: make(chan ending, 1), family: family, terminal: openTerminal(), guard: guard}
	attr := &syscall.SysProcAttr{Setpgid: true}
	g.terminal.offer(attr)
	if err := adopt(attr); err != nil {
		g.close()
		return nil, err
	}

	// Caught and not ignored, which the command would inherit. While we are
	// suspended nobody renews the lock, and the guard would kill the command.
	others := make(chan os.Signal, 8)
	signal.Notify(others, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGPIPE)

	if hasPassed(deadline) { // until now, Ctrl-Z could suspend us
		g.close()
		return nil, errCutShort
	}

	started, stops := make(chan error), make(chan syscall.Signal, 1)
	go func() {
		// Linux kills the command when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		process, err := p.start(append(env, g.family.Mark), attr)
		if err == nil {
			g.id, g.family.Group, g.lingering = process.Pid, process.Pid, process.Pid
			guard.setGroup(g.id)
			_ = process.Release() // reap does the waiting
		}
		// Lets us write to the terminal, and take it back, from the background.
		signal.Ignore(syscall.SIGTTOU)
		if started <- err; err == nil {
			g.reap(stops)
		}
	}()
	if err := <-started; err != nil {
		g.close()
		return nil, err
	}
	go g.controlJob(others, stops, note)
	return g, nil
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
		case pid != g.id:
		case status.Stopped():
			stops <- status.StopSignal()
		case status.Signaled():
			g.terminal.takeBack(g.id)
			g.ending <- ending{code: signalCode(status.Signal()), bySignal: true}
		case status.Exited():
			g.terminal.takeBack(g.id)
			g.ending <- ending{code: status.ExitStatus()}
		}
	}
}

func (g *group) ended() <-chan ending { return g.ending }

// empty searches only when the group that it last found has ended, as a search is costly.
func (g *group) empty() bool {
	if !gone(g.lingering) || !gone(g.id) {
		return false
	}
	for range 2 { // a search misses a process whose parent forks it and ends meanwhile
		if others := g.family.otherGroups(); len(others) > 0 {
			g.lingering = others[0]
			return false
		}
	}
	g.lingering = g.id
	return true
}

func gone(group int) bool { return errors.Is(syscall.Kill(-group, 0), syscall.ESRCH) }

// forward also wakes the family, as a stopped process does not act on a signal.
func (g *group) forward(sig os.Signal) { g.family.signal(sig.(syscall.Signal), syscall.SIGCONT) }

func (g *group) setDeadline(deadline time.Time) { g.guard.setDeadline(deadline) }

func (g *group) terminate() { g.forward(syscall.SIGTERM) }

func (g *group) kill() { g.family.signal(syscall.SIGKILL) }

// send is for the signals that ask nobody to end. They go to the command's own group only.
func (g *group) send(sig syscall.Signal) { _ = syscall.Kill(-g.id, sig) }

func (g *group) close() {
	if g.id != 0 && !g.empty() { // as after a panic: the release comes next
		g.kill()
	}
	g.terminal.takeBack(g.id)
	g.guard.dismiss()
}
