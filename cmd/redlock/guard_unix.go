//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"
)

const (
	guardCommand = "__guard"
	// The guard kills more than once, as a process may start a group during a search.
	guardPasses = 4
	guardPause  = 10 * time.Millisecond
)

// guard is a second process of this program, which kills the command's family if we
// are killed. The kernel can do that for our child at best, and not for its children.
//
// It reads the family from a pipe, and then waits for a dismissal. If the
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
func (g *guard) watch(f family) { _ = json.NewEncoder(g.pipe).Encode(f) }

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
	var f family
	said, _ := io.ReadAll(pipe)
	// With a dismissal, it is no longer JSON. Below 2, kill would reach more than a group.
	if json.Unmarshal(said, &f) != nil || f.Group < 2 {
		return
	}
	for range guardPasses {
		f.signal(syscall.SIGKILL)
		time.Sleep(guardPause)
	}
}
