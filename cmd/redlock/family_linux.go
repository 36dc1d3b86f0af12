package main

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// maxSteps bounds the walk up from a process, which begins again whenever it finds an
// ancestor gone, and so would not end at one that /proc hides.
const maxSteps = 256

// otherGroups returns the family's process groups, apart from the command's own.
func (f family) otherGroups() (groups []int) {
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
		if session, err := unix.Getsid(pid); err != nil || session != f.Session {
			continue
		}
		// Below 2, kill would reach other processes than a group's.
		if p, ok := readProcess(pid); ok && p.group > 1 && p.group != f.Group && !slices.Contains(groups, p.group) && f.has(pid) {
			groups = append(groups, p.group)
		}
	}
	return groups
}

// has looks at a process and then at its ancestors, until one of them settles it.
func (f family) has(pid int) bool {
	at := pid
	for range maxSteps {
		switch p, ok := readProcess(at); {
		case !ok && at == pid:
			return false
		case !ok:
			at = pid // its children have a new parent by now
		case slices.Contains(f.Foreign, p.group), p.parent == 0:
			return false
		case p.parent == f.Adopter, f.Group != 0 && p.group == f.Group, f.Adopter == 0 && f.marks(at):
			return true
		default:
			at = p.parent
		}
	}
	return false
}

func (f family) marks(pid int) bool {
	env, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid)) // another user's is closed to us, as is its killing
	return slices.Contains(strings.Split(string(env), "\x00"), f.Mark)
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
