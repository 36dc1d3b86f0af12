//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"

	"github.com/goredlock/go-redlock/redlock"
)

// holderArg makes this program the first holder, in a process that can be stopped.
const holderArg = "holder"

// runHolder begins a deposit, and goes on to its write when its input ends. It
// fails unless that write is refused.
func runHolder(ctx context.Context, account string, addrs []string) (err error) {
	b, err := openBank("A", addrs)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.close()) }()
	err = b.deposit(ctx, account, 10, func() error {
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	})
	if !errors.Is(err, errStale) || !errors.Is(err, redlock.ErrLost) {
		return errors.Join(errors.New("expected a refused write and a lost lock"), err)
	}
	fmt.Println("  A wakes, and its write of 10 is refused")
	return nil
}

// holder is the parent's handle on that process.
type holder struct {
	cmd    *exec.Cmd
	input  io.Closer
	output *bufio.Reader
}

// stoppedHolder returns a holder that has read the balance and is stopped. The end
// of ctx kills it.
func stoppedHolder(ctx context.Context, account string, addrs []string) (*holder, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, append([]string{holderArg, account}, addrs...)...)
	cmd.Stderr = os.Stderr
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	output, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	h := &holder{cmd: cmd, input: input, output: bufio.NewReader(output)}
	if err := h.relayLine(); err != nil {
		return nil, err
	}
	fmt.Printf("  A is stopped past its TTL of %v\n", ttl)
	return h, cmd.Process.Signal(syscall.SIGSTOP)
}

// wake lets the holder try its write, and waits for it to exit.
func (h *holder) wake() error {
	if err := errors.Join(h.input.Close(), h.cmd.Process.Signal(syscall.SIGCONT)); err != nil {
		return err
	}
	return errors.Join(h.relayLine(), h.cmd.Wait())
}

func (h *holder) relayLine() error {
	line, err := h.output.ReadString('\n')
	if err != nil {
		return fmt.Errorf("reading from the holder: %w", err)
	}
	fmt.Print(line)
	return nil
}
