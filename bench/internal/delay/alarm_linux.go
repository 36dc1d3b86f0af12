package delay

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// An alarm sleeps precisely. An idle Go program on Linux waits for its timers in whole
// milliseconds, which would stretch a 5 ms link by up to a fifth; a timerfd wakes it on time.
type alarm struct {
	fd   int
	file *os.File
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("timerfd_create", err)
	}
	return &alarm{fd, os.NewFile(uintptr(fd), "timerfd")}, nil
}

func (a *alarm) sleepUntil(due time.Time) {
	left := time.Until(due)
	if left <= 0 {
		return
	}
	// A busy program is the other way round: it checks its timers often and its files seldom.
	// So the read has a deadline too, and whichever of the two is noticed first ends it.
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}, nil)
	_ = a.file.SetReadDeadline(due)
	var expirations [8]byte
	_, _ = a.file.Read(expirations[:])
}

func (a *alarm) close() { _ = a.file.Close() }
