//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
)

const (
	guardCommand = "__guard"
	// familyVariable gives the guard the family as it is before the command starts.
	familyVariable = "REDLOCK_FAMILY"
	// The guard kills more than once, as a process may start a group during a search.
	guardPasses = 4
	guardPause  = 10 * time.Millisecond
)

// guard is a second process of this program, which kills the command's family if we
// cannot, because we were killed or stopped. The kernel can do that for our child at
// best, and only when we die.
//
// It reads orders from a pipe. Unless it is dismissed, it kills when the pipe closes,
// or when the deadline of the latest order passes.
type guard struct {
	// Neither end of the pipe blocks. We keep the guard's end too: see send.
	theirs, ours int
	latest       order
}

func startGuard(f family, deadline time.Time) (*guard, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, err
	}
	described, err := json.Marshal(f)
	if err != nil {
		return nil, err
	}
	g := new(guard)
	if g.theirs, g.ours, err = nonblockingPipe(); err != nil {
		return nil, err
	}
	g.setDeadline(deadline)
	_, err = syscall.ForkExec(self, []string{os.Args[0], guardCommand}, &syscall.ProcAttr{
		Env:   append([]string{familyVariable + "=" + string(described)}, os.Environ()...),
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
// reason to stop the command, so the oldest orders make room.
func (g *guard) send() {
	for errors.Is(g.latest.write(g.ours), unix.EAGAIN) {
		_ = new(order).read(g.theirs) // fails only if the guard has just made room
	}
}

func internalCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:    guardCommand,
		Hidden: true,
		Args:   noArguments,
		RunE: func(*cobra.Command, []string) error {
			var f family
			if json.Unmarshal([]byte(os.Getenv(familyVariable)), &f) != nil {
				return usagef("%s is only for redlock itself to start", guardCommand)
			}
			standGuard(f, unix.Stdin)
			return nil
		},
	}}
}

func standGuard(f family, pipe int) {
	signal.Ignore(stopSignals()...)
	last, closed := awaitEnd(pipe)
	if last.Dismissed {
		return
	}
	f.Group = int(last.Group)
	for range guardPasses {
		if closed || os.Getppid() != f.Adopter {
			f.Adopter = 0
		}
		f.signal(syscall.SIGKILL)
		time.Sleep(guardPause)
	}
}

// awaitEnd returns the latest order once the pipe has closed or the deadline has passed.
func awaitEnd(pipe int) (latest order, closed bool) {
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
			awaitInput(pipe, min(left, lookEvery))
		}
	}
}
