package proc

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// maxSteps bounds the walk up from a process, which begins again whenever it finds an
// ancestor gone, and so would not end at one that /proc hides.
const maxSteps = 256

// adopt makes the command die with us, even if the guard does too, and makes its
// orphans our children: in a container, process 1 may never reap them.
func adopt(attr *syscall.SysProcAttr) error {
	attr.Pdeathsig = syscall.SIGKILL
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

// ownExecutable is right even if an upgrade replaced the file while we waited.
func ownExecutable() (string, error) { return "/proc/self/exe", nil }

// otherGroups returns the tree's process groups, apart from the command's own.
func (t tree) otherGroups() (groups []int) {
	// The /proc of another PID namespace has the numbers of other processes.
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		return nil
	}
	entries, _ := os.ReadDir("/proc") // what was read before an error is still of use
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if session, err := unix.Getsid(pid); err != nil || session != t.Session {
			continue
		}
		// Below 2, kill would reach other processes than a group's.
		if p, ok := readProcess(pid); ok && p.group > 1 && p.group != t.Group && !slices.Contains(groups, p.group) && t.has(pid) {
			groups = append(groups, p.group)
		}
	}
	return groups
}

// has looks at a process and then at its ancestors, until one of them settles it.
func (t tree) has(pid int) bool {
	at := pid
	for range maxSteps {
		switch p, ok := readProcess(at); {
		case !ok && at == pid:
			return false
		case !ok:
			at = pid // its children have a new parent by now
		case slices.Contains(t.Foreign, p.group), p.parent == 0:
			return false
		case p.parent == t.Reaper, t.Group != 0 && p.group == t.Group, t.Reaper == 0 && t.isMarked(at):
			return true
		default:
			at = p.parent
		}
	}
	return false
}

func (t tree) isMarked(pid int) bool {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // another user's is closed to us, as is its killing
	return slices.Contains(strings.Split(string(env), "\x00"), t.Mark)
}

type process struct{ parent, group int }

// readProcess fails if the process is gone.
func readProcess(pid int) (p process, ok bool) {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return p, false
	}
	var state string
	afterName := stat[bytes.LastIndexByte(stat, ')')+1:] // the name may have any character
	_, err = fmt.Sscan(string(afterName), &state, &p.parent, &p.group)
	return p, err == nil
}
