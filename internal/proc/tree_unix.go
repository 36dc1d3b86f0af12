//go:build unix

package proc

import (
	"crypto/rand"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// markVariable has a value of its own for each run. The command's processes inherit it.
const markVariable = "REDLOCK_RUN"

// tree tells the command's processes from all others. They need not stay in its process
// group: timeout(1) and a shell with job control make new ones. A process that starts a
// session has left the tree, as that is how a daemon asks to live on.
type tree struct {
	Group   int // the command's own, or 0 before it has started
	Session int
	Mark    string // the entry of markVariable in the environment
	// Foreign has our own group, and those of the children that we had before the command,
	// such as the tee of `exec redlock ... > >(tee log)`.
	Foreign []int
	// Reaper is the process that the tree's orphans pass to. It is 0 once that one is
	// dead, and the guard must then go by the mark.
	Reaper int
}

// newTree is called before the command starts.
func newTree() tree {
	session, _ := unix.Getsid(0) // neither can fail for the caller
	own, _ := unix.Getpgid(0)
	t := tree{Session: session, Mark: markVariable + "=" + rand.Text(), Reaper: os.Getpid()}
	t.Foreign = append(t.otherGroups(), own)
	return t
}

// signal sends each of the signals to every group. That fails for one that is gone or has
// become another user's, and neither has a remedy.
func (t tree) signal(signals ...syscall.Signal) {
	send := func(group int) {
		for _, sig := range signals {
			_ = syscall.Kill(-group, sig)
		}
	}
	if t.Group > 1 { // below 2, kill would reach other processes than a group's
		send(t.Group) // at once, as the search takes time
	}
	for _, group := range t.otherGroups() {
		send(group)
	}
}
