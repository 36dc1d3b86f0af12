package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/goredlock/go-redlock/redlock"
)

const (
	// explainAfter keeps quiet about a wait that nobody would notice.
	explainAfter = 300 * time.Millisecond
	explainEvery = 2 * time.Second
)

// stopSignals returns the signals that ask us to end. One that is ignored, as under
// nohup, stays so for us and for the command.
func stopSignals() []os.Signal {
	return slices.DeleteFunc([]os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM}, signal.Ignored)
}

// catchSignals catches them until we exit, so that none cuts the release short.
func catchSignals() <-chan os.Signal {
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, stopSignals()...)
	return signals
}

func signalCode(sig os.Signal) int { return exitSignal + int(sig.(syscall.Signal)) }

// interruptible returns a context that the first signal cancels. After end, which
// returns that signal or nil, signals are left in the channel.
func interruptible(parent context.Context, signals <-chan os.Signal) (_ context.Context, end func() os.Signal) {
	ctx, cancel := context.WithCancel(parent)
	ended, caught := make(chan struct{}), make(chan os.Signal, 1)
	go func() {
		select {
		case sig := <-signals:
			cancel()
			caught <- sig
		case <-ended:
			caught <- nil
		}
	}()
	return ctx, sync.OnceValue(func() os.Signal {
		close(ended)
		return <-caught
	})
}

// explainWait says what we are waiting for, until hush. An outage is told even
// without a terminal, or a wrong password would be a silent wait without end.
func (r *runner) explainWait(ctx context.Context) (hush func()) {
	if !r.flags.waits() {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		var toldHolder, toldOutage, wasFree bool
		for pause := explainAfter; !toldOutage; pause = explainEvery {
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
			status, err := r.client.Inspect(ctx, r.name)
			staysFree := wasFree && status.State == redlock.StateFree
			switch wasFree = status.State == redlock.StateFree; {
			case ctx.Err() != nil:
			case errors.Is(err, redlock.ErrNoQuorum):
				say(r.stderr, "waiting for a majority of the nodes: %v", err)
				toldOutage = true
			case staysFree:
				say(r.stderr, "waiting for %q, which is free, but too few nodes can vote: see 'redlock doctor'", r.name)
				toldOutage = true
			case err != nil || toldHolder || !r.chatty:
			case status.State == redlock.StateHeld:
				say(r.stderr, "waiting for %q, held by %s", r.name, holders(status.Holds))
				toldHolder = true
			case pause == explainEvery:
				say(r.stderr, "waiting for %q, which is %s: see 'redlock doctor'", r.name, status.State)
				toldHolder = true
			}
		}
	}()
	return cancel
}
