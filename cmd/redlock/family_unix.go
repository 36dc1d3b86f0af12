//go:build unix

package main

import (
	"crypto/rand"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// markVariable has a value of its own for each run. The command's processes inherit it.
const markVariable = "REDLOCK_RUN"

// family tells the command's processes from all others. They need not stay in its process
// group: timeout(1) and a shell with job control make new ones. A process that starts a
// session has left the family, as that is how a daemon asks to live on.
type family struct {
	Group   int // the command's own, or 0 before it has started
	Session int
	Mark    string // the entry of markVariable in the environment
	// Foreign has our own group, and those of the children that we had before the command,
	// such as the tee of `exec redlock ... > >(tee log)`.
	Foreign []int
	// Adopter is the process that the family's orphans pass to. It is 0 once that one is
	// dead, and the guard must then go by the mark.
	Adopter int
}

// newFamily is called before the command starts.
func newFamily() family {
	session, _ := unix.Getsid(0) // neither can fail for the caller
	own, _ := unix.Getpgid(0)
	f := family{Session: session, Mark: markVariable + "=" + rand.Text(), Adopter: os.Getpid()}
	f.Foreign = append(f.otherGroups(), own)
	return f
}

// signal sends each of the signals to every group. That fails for one that is gone or has
// become another user's, and neither has a remedy.
func (f family) signal(signals ...syscall.Signal) {
	send := func(group int) {
		for _, sig := range signals {
			_ = syscall.Kill(-group, sig)
		}
	}
	if f.Group > 1 { // below 2, kill would reach other processes than a group's
		send(f.Group) // at once, as the search takes time
	}
	for _, group := range f.otherGroups() {
		send(group)
	}
}
