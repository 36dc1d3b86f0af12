//go:build unix

package main

import (
	"errors"
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// group is a command in a process group of its own.
type group struct {
	id       int
	ending   chan ending
	terminal *terminal
	guard    *guard
}

func startGroup(p program, env []string, note func(string)) (*group, error) {
	guard, err := startGuard()
	if err != nil {
		return nil, err
	}
	g := &group{ending: make(chan ending, 1), terminal: openTerminal(), guard: guard}
	attr := &syscall.SysProcAttr{Setpgid: true}
	g.terminal.offer(attr)
	if err := adopt(attr); err != nil {
		g.close()
		return nil, err
	}

	// Caught and not ignored, which the command would inherit. While we are
	// suspended nobody renews the lock, or stops the command.
	others := make(chan os.Signal, 8)
	signal.Notify(others, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGPIPE)

	started, stops := make(chan error), make(chan syscall.Signal, 1)
	go func() {
		// Linux kills the command when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		process, err := p.start(env, attr)
		if err == nil {
			g.id = process.Pid
			guard.watch(g.id)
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

func (g *group) empty() bool { return errors.Is(syscall.Kill(-g.id, 0), syscall.ESRCH) }

// forward also wakes the group, as a stopped process does not act on a signal.
func (g *group) forward(sig os.Signal) {
	g.send(sig.(syscall.Signal))
	g.send(syscall.SIGCONT)
}

func (g *group) terminate() { g.forward(syscall.SIGTERM) }

func (g *group) kill() { g.send(syscall.SIGKILL) }

// send fails if the group is gone or has become another user's. Neither has a remedy.
func (g *group) send(sig syscall.Signal) { _ = syscall.Kill(-g.id, sig) }

func (g *group) close() {
	if g.id != 0 && !g.empty() { // as after a panic: the release comes next
		g.kill()
	}
	g.terminal.takeBack(g.id)
	g.guard.dismiss()
}
