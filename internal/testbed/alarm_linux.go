package testbed

import (
	"context"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// longSleep is the least for which a millisecond more is of no account.
const longSleep = 100 * time.Millisecond

// An alarm sleeps precisely. An idle Go program on Linux waits for its timers in whole
// milliseconds, which would stretch a 5 ms link by up to a fifth; a timerfd wakes it on time.
type alarm struct {
	fd   int
	file *os.File // nil until it is needed
}

// sleepUntil returns early from a long sleep if ctx ends.
func (a *alarm) sleepUntil(ctx context.Context, due time.Time) {
	left := time.Until(due)
	if left <= 0 {
		return
	}
	if left >= longSleep || !a.open() {
		_ = Sleep(ctx, left)
		return
	}
	// A busy program is the other way round: it checks its timers often and its files seldom.
	// So the read has a deadline too, and whichever of the two is noticed first ends it.
	_ = unix.TimerfdSettime(a.fd, 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(left))}, nil)
	_ = a.file.SetReadDeadline(due)
	var expirations [8]byte
	_, _ = a.file.Read(expirations[:])
}

// open reports whether the alarm has a timerfd.
func (a *alarm) open() bool {
	if a.file == nil {
		fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
		if err != nil {
			return false
		}
		a.fd, a.file = fd, os.NewFile(uintptr(fd), "timerfd")
	}
	return true
}

func (a *alarm) close() {
	if a.file != nil {
		_ = a.file.Close()
	}
}
