package main

import (
	"errors"
	"os"
	"time"
	"unsafe"

	"github.com/spf13/cobra"
	"golang.org/x/sys/windows"
)

// group is a command in a job object, whose processes Windows kills when we die.
type group struct {
	job    windows.Handle
	ending chan ending
}

func internalCommands() []*cobra.Command { return nil }

func startGroup(p program, env []string, _ time.Time, _ func(string)) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	g := &group{job: job, ending: make(chan ending, 1)}
	process, err := p.start(env, nil)
	if err != nil {
		g.close()
		return nil, err
	}
	if err := g.enclose(process); err != nil {
		g.close()
		return nil, errors.Join(err, process.Kill())
	}
	go func() {
		end := ending{code: exitSystem}
		if state, err := process.Wait(); err == nil {
			end.code = state.ExitCode()
		}
		g.ending <- end
	}()
	return g, nil
}

func (g *group) enclose(process *os.Process) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err := windows.SetInformationJobObject(g.job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		return os.NewSyscallError("SetInformationJobObject", err)
	}
	var assigned error
	err = process.WithHandle(func(handle uintptr) {
		assigned = windows.AssignProcessToJobObject(g.job, windows.Handle(handle))
	})
	return errors.Join(err, os.NewSyscallError("AssignProcessToJobObject", assigned))
}

func (g *group) ended() <-chan ending { return g.ending }

func (g *group) empty() bool {
	var accounts struct { // JOBOBJECT_BASIC_ACCOUNTING_INFORMATION
		_      [4]int64
		_      [2]uint32
		active uint32
		_      uint32
	}
	err := windows.QueryInformationJobObject(g.job, windows.JobObjectBasicAccountingInformation,
		uintptr(unsafe.Pointer(&accounts)), uint32(unsafe.Sizeof(accounts)), nil)
	return err != nil || accounts.active == 0 // after an error, close kills what is left
}

// forward has nothing to do: the console tells all of its processes.
func (*group) forward(os.Signal) {}

// setDeadline has nobody to tell, as there is no guard process.
func (*group) setDeadline(time.Time) {}

// terminate kills, as Windows has no SIGTERM.
func (g *group) terminate() { g.kill() }

func (g *group) kill() { _ = windows.TerminateJobObject(g.job, exitLost) }

func (g *group) close() { _ = windows.CloseHandle(g.job) }
