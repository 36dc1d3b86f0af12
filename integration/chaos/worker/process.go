package worker

import (
	"context"
	"encoding/gob"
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
	Config Config

	cmd                 *exec.Cmd
	input               *gob.Encoder
	killed              atomic.Bool
	ready, idle, exited chan struct{}
}

// Start runs a client program, records its holds, and returns when it has met its servers. It calls
// fail if the worker exits unasked, as it does on a panic, a data race or an unexpected error.
func Start(ctx context.Context, program string, config Config, recorder *history.Recorder, fail func(error)) (*Process, error) {
	p := &Process{
		Config: config, cmd: child.Program(program),
		ready: make(chan struct{}), idle: make(chan struct{}), exited: make(chan struct{}),
	}
	var complaints strings.Builder
	p.cmd.Stderr = &complaints
	input, err := p.cmd.StdinPipe()
	if err != nil {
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
		p.record(output, recorder)
		if err := p.cmd.Wait(); !p.killed.Load() || complaints.Len() > 0 {
			fail(fmt.Errorf("worker %s ended: %w\n%s", config.Client.ID, err, &complaints))
		}
	}()
	p.input = gob.NewEncoder(input)
	if err = p.input.Encode(config); err == nil {
		err = p.await(ctx, p.ready, "start")
	}
	if err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

func (p *Process) record(output io.Reader, recorder *history.Recorder) {
	client := p.Config.Client
	for reports := gob.NewDecoder(output); ; {
		var r report
		switch err := reports.Decode(&r); {
		case err != nil:
			return
		case r.Hold != nil:
			r.Hold.Client = &client
			recorder.Record(*r.Hold)
		case r.Stall != nil:
			recorder.RecordStall(history.Stall{Span: *r.Stall, Index: client.Worker})
		case r.Ready:
			close(p.ready)
		case r.Idle:
			close(p.idle)
		}
	}
}

// Worker returns the index of its links.
func (p *Process) Worker() int { return p.Config.Client.Worker }

// Order returns at once.
func (p *Process) Order(o Order) error { return p.input.Encode(o) }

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

// Drain has the worker give up its locks and take no more.
func (p *Process) Drain(ctx context.Context) error {
	if err := p.Order(Order{}); err != nil {
		return err
	}
	return p.await(ctx, p.idle, "stop work")
}

func (p *Process) await(ctx context.Context, event <-chan struct{}, what string) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("worker %s did not %s: %w", p.Config.Client.ID, what, context.Cause(ctx))
	}
}
