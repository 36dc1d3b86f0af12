//go:build unix

package proc

import (
	"encoding/binary"
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// message is what the guard is told, and replaces all earlier ones. It is small and has a
// fixed size, so a pipe passes it whole or not at all.
type message struct {
	Deadline  instant
	Group     int64 // 0 until the command has started
	Dismissed bool
}

func (m *message) write(pipe int) error {
	data, err := binary.Append(nil, binary.NativeEndian, m)
	if err == nil {
		_, err = unix.Write(pipe, data)
	}
	return err
}

// read leaves the message as it is if it fails.
func (m *message) read(pipe int) error {
	data := make([]byte, binary.Size(m))
	switch n, err := unix.Read(pipe, data); {
	case err != nil:
		return err
	case n < len(data):
		return io.EOF
	}
	_, err := binary.Decode(data, binary.NativeEndian, m)
	return err
}

// instant is a time that means the same to every process of the host, however late it is
// read. The monotonic reading of a [time.Time] means nothing outside its process.
type instant struct{ Wall, Monotonic int64 }

func shareInstant(t time.Time) instant {
	now := monotonicNow() // first, so that a pause here makes the instant earlier and not later
	return instant{Wall: t.UnixNano(), Monotonic: now + int64(time.Until(t))}
}

// left believes the clock that has run further, as clock.Left does. The monotonic one may
// stand still while the host is suspended, and the wall clock can be set back.
func (i instant) left() time.Duration {
	return time.Duration(min(i.Wall-time.Now().UnixNano(), i.Monotonic-monotonicNow()))
}

func monotonicNow() int64 {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // every system has this clock
	return now.Nano()
}

// nonblockingPipe returns bare descriptors, as an [os.File] waits where they would not.
func nonblockingPipe() (read, write int, err error) {
	syscall.ForkLock.RLock() // no child may inherit an end before it is marked
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := unix.Pipe(ends[:]); err != nil {
		return 0, 0, os.NewSyscallError("pipe", err)
	}
	for _, end := range ends {
		unix.CloseOnExec(end)
		_ = unix.SetNonblock(end, true) // cannot fail for an open pipe
	}
	return ends[0], ends[1], nil
}
