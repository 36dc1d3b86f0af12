//go:build unix

package main

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

const guardCommand = "__guard"

// guard is a second process of this program, which kills the command's group if we
// are killed. The kernel can do that for our child at best, and not for its children.
//
// It reads the group's number from a pipe, and then waits for a dismissal. If the
// pipe closes first, we have died.
type guard struct{ pipe *os.File }

func startGuard() (*guard, error) {
	self, err := ownExecutable()
	if err != nil {
		return nil, fmt.Errorf("starting the guard process: %w", err)
	}
	theirs, ours, err := os.Pipe()
	if err != nil {
		return nil, fmt.Errorf("starting the guard process: %w", err)
	}
	defer func() { _ = theirs.Close() }()
	process, err := os.StartProcess(self, []string{os.Args[0], guardCommand}, &os.ProcAttr{
		Files: []*os.File{theirs, nil, nil},
		Sys:   &syscall.SysProcAttr{Setsid: true}, // out of reach of what is sent to our group
	})
	if err != nil {
		_ = ours.Close()
		return nil, fmt.Errorf("starting the guard process: %w", err)
	}
	return &guard{ours}, process.Release()
}

// A write fails only if the guard was killed, which is no reason to stop the command.
func (g *guard) watch(group int) { _, _ = fmt.Fprintln(g.pipe, group) }

func (g *guard) dismiss() {
	_, _ = fmt.Fprintln(g.pipe, "dismissed")
	_ = g.pipe.Close()
}

func internalCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use:    guardCommand,
		Hidden: true,
		Args:   noArguments,
		Run:    func(cmd *cobra.Command, _ []string) { standGuard(cmd.InOrStdin()) },
	}}
}

func standGuard(pipe io.Reader) {
	signal.Ignore(stopSignals()...)
	var group int
	var dismissal string
	// Below 2, kill would reach other processes than a group's.
	if n, _ := fmt.Fscan(pipe, &group, &dismissal); n == 1 && group > 1 {
		_ = syscall.Kill(-group, syscall.SIGKILL) // it may be gone already
	}
}
