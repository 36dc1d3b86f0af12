package proc

import (
	"errors"
	"os"
	"os/exec"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// group is a command in a job object, whose processes Windows kills when we die.
type group struct {
	job    windows.Handle
	exited chan Exit
}

// As in sysexits(3): the codes of a command whose end is unknown, and of one that we killed.
const codeUnknown, codeKilled = 71, 75

// GuardMain does nothing, as there is no guard process on Windows.
func GuardMain() {}

func startGroup(cmd *exec.Cmd, _ time.Time, _ func(string)) (*group, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, os.NewSyscallError("CreateJobObject", err)
	}
	g := &group{job: job, exited: make(chan Exit, 1)}
	if err := cmd.Start(); err != nil {
		g.close()
		return nil, StartError{err}
	}
	if err := g.enclose(cmd.Process); err != nil {
		g.close()
		return nil, errors.Join(err, cmd.Process.Kill())
	}
	go func() {
		end := Exit{Code: codeUnknown}
		if state, err := cmd.Process.Wait(); err == nil {
			end.Code = state.ExitCode()
		}
		g.exited <- end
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

func (g *group) kill() { _ = windows.TerminateJobObject(g.job, codeKilled) }

func (g *group) close() { _ = windows.CloseHandle(g.job) }
