//go:build unix

package proc

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	guardArgument = "__guard"
	// treeVariable gives the guard the tree as it is before the command starts.
	treeVariable = "REDLOCK_TREE"
	// The guard kills more than once, as a process may start a group during a search.
	guardPasses = 4
	guardPause  = 10 * time.Millisecond
)

// guard is a second process of this program, which kills the command's tree if we
// cannot, because we were killed or stopped. The kernel can do that for our child at
// best, and only when we die.
//
// It reads messages from a pipe. Unless it is dismissed, it kills when the pipe closes,
// or when the deadline of the latest message passes.
type guard struct {
	// Neither end of the pipe blocks. We keep the guard's end too: see send.
	theirs, ours int
	latest       message
}

func startGuard(t tree, deadline time.Time) (*guard, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	described, err := json.Marshal(t)
	if err != nil {
		return nil, err
	}
	g := new(guard)
	g.theirs, g.ours, err = nonblockingPipe()
	if err != nil {
		return nil, err
	}
	g.setDeadline(deadline)
	_, err = syscall.ForkExec(self, []string{os.Args[0], guardArgument}, &syscall.ProcAttr{
		Env:   append([]string{treeVariable + "=" + string(described)}, os.Environ()...),
		Files: []uintptr{uintptr(g.theirs)},
		Sys:   &syscall.SysProcAttr{Setsid: true}, // out of reach of what is sent to our group
	})
	if err != nil {
		g.dismiss()
		return nil, fmt.Errorf("%s: %w", self, err)
	}
	return g, nil
}

func (g *guard) setGroup(id int) {
	g.latest.Group = int64(id)
	g.send()
}

func (g *guard) setDeadline(deadline time.Time) {
	g.latest.Deadline = shareInstant(deadline)
	g.send()
}

func (g *guard) dismiss() {
	g.latest.Dismissed = true
	g.send()
	_, _ = unix.Close(g.ours), unix.Close(g.theirs)
}

// send never waits. A guard that was stopped or killed lets the pipe fill up, which is no
// reason to stop the command, so the oldest messages make room.
func (g *guard) send() {
	for errors.Is(g.latest.write(g.ours), unix.EAGAIN) {
		_ = new(message).read(g.theirs) // fails only if the guard has just made room
	}
}

// GuardMain must be called first in main. If [Run] started this process as its guard, it does that work and exits.
func GuardMain() {
	var t tree
	if len(os.Args) == 2 && os.Args[1] == guardArgument && json.Unmarshal([]byte(os.Getenv(treeVariable)), &t) == nil {
		runGuard(t)
		os.Exit(0)
	}
}

func runGuard(t tree) {
	signal.Ignore(StopSignals()...)
	last, closed := awaitEnd(unix.Stdin)
	if last.Dismissed {
		return
	}
	t.Group = int(last.Group)
	for range guardPasses {
		if closed || os.Getppid() != t.Reaper {
			t.Reaper = 0
		}
		t.signal(syscall.SIGKILL)
		time.Sleep(guardPause)
	}
}

// awaitEnd returns the latest message once the pipe has closed or the deadline has passed.
func awaitEnd(pipe int) (latest message, closed bool) {
	for overdue := false; ; {
		switch err := latest.read(pipe); {
		case err == nil:
			overdue = false
		case !errors.Is(err, unix.EAGAIN):
			return latest, true
		case overdue: // and the pipe was empty after that, so no later deadline came in time
			return latest, false
		default:
			left := latest.Deadline.left()
			overdue = left <= 0
			limit := max(0, min(left, pollEvery)+time.Millisecond-1).Milliseconds()
			_, _ = unix.Poll([]unix.PollFd{{Fd: int32(pipe), Events: unix.POLLIN}}, int(limit)) // may return early, as at a signal
		}
	}
}
