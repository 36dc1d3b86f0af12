package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync/atomic"

	"github.com/goredlock/go-redlock/integration/chaos/child"
	"github.com/goredlock/go-redlock/integration/chaos/history"
)

// Process is a running worker.
type Process struct {
	config   Config
	recorder *history.Recorder
	fail     func(error)

	cmd    *exec.Cmd
	input  io.Writer
	killed atomic.Bool
	idle   chan struct{}
	exited chan struct{}
}

// Start runs a worker and records its holds. It calls fail if the worker exits
// unasked, as it does on a panic, a data race or an unexpected error.
func Start(config Config, recorder *history.Recorder, fail func(error)) (*Process, error) {
	argument, err := json.Marshal(config)
	if err != nil {
		return nil, err
	}
	p := &Process{
		config: config, recorder: recorder, fail: fail,
		cmd: child.Command(Role, string(argument)), idle: make(chan struct{}), exited: make(chan struct{}),
	}
	var complaints strings.Builder
	p.cmd.Stderr = &complaints
	if p.input, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	output, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := p.cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.exited)
		p.record(output)
		if err := p.cmd.Wait(); !p.killed.Load() || complaints.Len() > 0 {
			fail(fmt.Errorf("worker %d ended: %w\n%s", config.Index, err, &complaints))
		}
	}()
	return p, nil
}

func (p *Process) record(output io.Reader) {
	for reports := json.NewDecoder(output); ; {
		var r report
		switch err := reports.Decode(&r); {
		case err != nil:
			return
		case r.Hold == nil:
			close(p.idle)
		default:
			p.recorder.Record(*r.Hold)
		}
	}
}

// Stop suspends the worker.
func (p *Process) Stop() error { return child.Stop(p.cmd.Process) }

// Continue resumes it.
func (p *Process) Continue() error { return child.Continue(p.cmd.Process) }

// Kill ends the worker, and waits until its reports are in. It may be called again.
func (p *Process) Kill() {
	p.killed.Store(true)
	_ = p.cmd.Process.Kill() // fails only if it has ended
	<-p.exited
}

// Successor starts a worker in place of one that was killed.
func (p *Process) Successor() (*Process, error) {
	config := p.config
	config.Life++
	return Start(config, p.recorder, p.fail)
}

// Drain has the worker give up its locks and take no more.
func (p *Process) Drain(ctx context.Context) error {
	if _, err := p.input.Write([]byte{'\n'}); err != nil {
		return err
	}
	select {
	case <-p.idle:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("worker %d did not stop work: %w", p.config.Index, context.Cause(ctx))
	}
}
